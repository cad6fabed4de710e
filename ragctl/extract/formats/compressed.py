"""A single compressed file, read as the file that it would unpack to; and tar archives."""

import re
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import IO, cast

from ragctl.contract.blocks import Block
from ragctl.extract.embedded import Member, allowance_of, archive_blocks, embedded_blocks, inside, name_of
from ragctl.extract.limits import FailedError
from ragctl.extract.registry import Options, register

_MODULES = {b"\x1f": "gzip", b"B": "bz2", b"\xfd": "lzma"}  # by the first byte
_SUFFIX = re.compile(r"\.(?:gz|gzip|bz2|xz)$|(?<=\.svg)z$", re.IGNORECASE)


@register("compressed", signature=rb"\x1f\x8b\x08|BZh[1-9]1AY&SY|\xfd7zXZ\0")
def read_compressed(file: IO[bytes], options: Options) -> Iterator[Block]:
    options, module = inside(options), import_module(_MODULES[file.read(1)])
    file.seek(0)
    try:
        return embedded_blocks(_SUFFIX.sub("", name_of(file)), module.open(file), options, options.allowance)
    except EOFError:
        raise FailedError("truncated") from None


@register("tar", signature=rb".{257}ustar(?:\x0000|  \0)")
def read_tar(file: IO[bytes], options: Options) -> Iterator[Block]:
    import tarfile

    options = inside(options)
    with tarfile.open(fileobj=file, mode="r:") as archive:

        def open_member(entry: tarfile.TarInfo) -> IO[bytes]:
            return cast(IO[bytes], archive.extractfile(entry))

        members = []
        for entry in archive:
            # Only a sparse file takes more room unpacked than it does here.
            allowance_of(options).spend(entry.size * entry.issparse(), not entry.isdir())
            if entry.isfile():
                members.append(Member(entry.name.removeprefix("./"), partial(open_member, entry)))
        yield from archive_blocks(members, options)
