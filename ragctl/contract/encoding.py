"""How the small files that steer ragctl are encoded: settings, key files and lists of queries."""


def encoding_of(head: bytes) -> str:
    """UTF-8, but Notepad may add a mark and Windows PowerShell's `>` writes UTF-16."""
    return "utf-16" if head[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
