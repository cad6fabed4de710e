"""A writer of OLE files with any number of streams and folders."""

import struct

_FREE, _END, _FAT = -1, -2, -3


def ole_file(tree):
    """`tree` maps a name to a stream's bytes or to a folder's own tree."""
    fat, sectors, mini_fat, mini_sectors = [_FAT], bytearray(), [], bytearray()

    def store(data, table=fat, area=sectors, size=512):
        first, count = len(table), -(-len(data) // size)
        table += [*range(first + 1, first + count), _END][:count]
        area += data.ljust(count * size, b"\0")
        return first if count else _END

    def add(folder):
        """Each entry's right sibling is the one that was added before it."""
        sibling = _FREE
        for name, content in folder.items():
            if isinstance(content, dict):
                entries.append(_entry(name, 1, sibling, add(content), 0, 0))
            else:
                start = store(content, mini_fat, mini_sectors, 64) if len(content) < 4096 else store(content)
                entries.append(_entry(name, 2, sibling, _FREE, start, len(content)))
            sibling = len(entries)
        return sibling

    entries = []
    top = add(tree)
    root = _entry("Root Entry", 5, _FREE, top, store(bytes(mini_sectors)), len(mini_sectors))
    directory, mini_table = store(b"".join([root, *entries])), store(_table(mini_fat))
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<9i", 1, directory, 0, 4096, mini_table, -(-len(mini_fat) // 128), _END, 0, 0)
    return header.ljust(512, b"\xff") + _table(fat) + sectors


def _entry(name, kind, sibling, child, start, size):
    fields = (name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, _FREE, sibling, child, start, size)
    return struct.pack("<64sHBB3i36xiQ", *fields)


def _table(links):
    return struct.pack(f"<{len(links)}i", *links) + b"\xff" * (-4 * len(links) % 512)
