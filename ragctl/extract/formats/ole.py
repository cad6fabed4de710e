"""OLE files: the older Office formats, Outlook messages, and any Office file with a password."""

from collections.abc import Iterator
from typing import IO

from ragctl.contract.blocks import Block
from ragctl.extract.limits import FailedError, NotADocumentError
from ragctl.extract.registry import Options, format_inside, register


@register("ole", signature=rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
def read_ole(file: IO[bytes], options: Options) -> Iterator[Block]:
    from olefile import OleFileIO

    try:
        storage = OleFileIO(file)
    except OSError:
        raise FailedError("truncated or damaged") from None
    if storage.exists("EncryptedPackage"):
        raise FailedError("needs a password")
    if form := format_inside("ole", ("/".join(path) for path in storage.listdir())):
        return form.read(file, options)
    raise NotADocumentError
