"""Zip files: the document that one is, or the files that it holds. Turns down bombs and locked files."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from ragctl.contract.blocks import Block
from ragctl.extract.embedded import Member, allowance_of, archive_blocks, inside, name_of
from ragctl.extract.limits import FailedError, NotADocumentError
from ragctl.extract.registry import HEAD_BYTES, Options, format_inside, format_named, register

_LOCKED, _UTF8_NAME = 0x1, 0x800


@register("zip", signature=rb"PK\x03\x04")
def read_zip(file: IO[bytes], options: Options) -> Iterator[Block]:
    name = name_of(file).lower()
    claimed = format_named(name)
    named_as_document = claimed is not None and claimed.container == "zip"
    named_as_archive = name.endswith(".zip") or "." not in name  # a .jar or a .whl is a program
    try:
        archive = ZipFile(file)
    except BadZipFile:
        file.seek(0)
        head = file.read(HEAD_BYTES)
        if named_as_document or named_as_archive or b"[Content_Types].xml" in head or b"mimetype" in head:
            raise FailedError("truncated or damaged") from None
        raise NotADocumentError from None
    members = [member for member in archive.infolist() if not member.is_dir()]
    size = sum(member.file_size for member in members)  # zipfile reads no more than a member declares
    locked = any(member.flag_bits & _LOCKED for member in members)
    if not locked and (form := format_inside("zip", _markers(archive))):
        allowance_of(options).spend(size)
        manifest = "META-INF/manifest.xml"
        if manifest in archive.namelist() and b"encryption-data" in archive.read(manifest):
            raise FailedError("needs a password")
        return form.read(file, options)
    if named_as_document:
        raise FailedError("needs a password" if locked else "damaged: no document inside")
    if not named_as_archive:
        raise NotADocumentError
    options = inside(options)
    allowance_of(options).spend(size, len(members))
    return archive_blocks((Member(_path(info), partial(_open, archive, info)) for info in members), options)


def _markers(archive: ZipFile) -> list[str]:
    """A folder of the user's that is called "word" does not make an archive a document."""
    names = archive.namelist()
    if "mimetype" not in names:
        return [name for name in names if name.endswith((".xml", ".bin"))]
    with archive.open("mimetype") as member:
        return [member.read(100).decode("ascii", "ignore").strip()]


def _path(member: ZipInfo) -> str:
    if not member.flag_bits & _UTF8_NAME:  # macOS and Linux write UTF-8 without saying so
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _open(archive: ZipFile, member: ZipInfo) -> IO[bytes]:
    if member.flag_bits & _LOCKED:
        raise FailedError("needs a password")
    return archive.open(member)
