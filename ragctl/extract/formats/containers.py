"""Zip and OLE files: finds which document one holds, and turns down bombs and locked files."""

import struct
from collections.abc import Iterator
from typing import IO
from zipfile import BadZipFile, ZipFile

from ragctl.contract.blocks import Block
from ragctl.extract.limits import FailedError, SkippedError, size_in_words
from ragctl.extract.readers import Options
from ragctl.extract.registry import HEAD_BYTES, Format, format_named

_OFFICE_PARTS = {"word/document": "docx", "ppt/presentation": "pptx", "xl/workbook": "workbook"}
_MEDIA_TYPES = {
    b"epub": "epub",
    b"opendocument.spreadsheet": "workbook",
    b"opendocument.text": "opendocument",
    b"opendocument.presentation": "opendocument",
}
_FILEPASS = 0x2F
_OLDER_FORMATS = {
    "WordDocument": "an old word file: save it as docx",
    "PowerPoint Document": "an old powerpoint file: save it as pptx",
    "__properties_version1.0": "an outlook message: save it as eml",
}


def read_zip(file: IO[bytes], options: Options) -> Iterator[Block]:
    try:
        archive = ZipFile(file)
    except BadZipFile:
        file.seek(0)
        head = file.read(HEAD_BYTES)
        if _named_as(file, Format.ZIP) or b"[Content_Types].xml" in head or b"mimetype" in head:
            raise FailedError("truncated or damaged") from None
        raise SkippedError("not a document") from None
    members = archive.infolist()
    locked = any(member.flag_bits & 1 for member in members)
    kind = None if locked else _document_in(archive)
    if kind is None:
        if _named_as(file, Format.ZIP):
            raise FailedError("needs a password" if locked else "damaged: no document inside")
        raise SkippedError("an archive, not a document")
    if sum(member.file_size for member in members) > options.max_inflated_bytes:
        raise SkippedError(f"inflates past the limit of {size_in_words(options.max_inflated_bytes)}")
    manifest = "META-INF/manifest.xml"
    if manifest in archive.namelist() and b"encryption-data" in archive.read(manifest):
        raise FailedError("needs a password")
    return _read_package(kind, file, archive)


def read_ole(file: IO[bytes], options: Options) -> Iterator[Block]:
    from olefile import OleFileIO

    try:
        storage = OleFileIO(file)
    except OSError:
        raise FailedError("truncated or damaged") from None
    if storage.exists("EncryptedPackage"):
        raise FailedError("needs a password")
    for stream in filter(storage.exists, ("Workbook", "Book")):
        from ragctl.extract.formats.sheets import read_workbook

        if _has_password_record(storage.openstream(stream)):
            raise FailedError("needs a password")
        return read_workbook(file)
    reasons = (reason for stream, reason in _OLDER_FORMATS.items() if storage.exists(stream))
    raise SkippedError(next(reasons, "not a document"))


def _has_password_record(workbook: IO[bytes]) -> bool:
    """calamine reports a locked XLS as being of unknown format. The record is among the first three."""
    for _ in range(3):
        kind, size = struct.unpack("<HH", workbook.read(4))
        if kind == _FILEPASS:
            return True
        workbook.read(size)
    return False


def _named_as(file: IO[bytes], form: Format) -> bool:
    return format_named(str(getattr(file, "name", ""))) is form


def _document_in(archive: ZipFile) -> str | None:
    names = archive.namelist()
    if "mimetype" in names:
        with archive.open("mimetype") as member:
            declared = member.read(100)
        return next((kind for media, kind in _MEDIA_TYPES.items() if media in declared), None)
    if "[Content_Types].xml" in names:
        return next(
            (kind for name in names for part, kind in _OFFICE_PARTS.items() if name.startswith(part)), None
        )
    return "epub" if "META-INF/container.xml" in names else None


def _read_package(kind: str, file: IO[bytes], archive: ZipFile) -> Iterator[Block]:
    if kind == "docx":
        from ragctl.extract.formats.word import read_docx

        return read_docx(file)
    if kind == "pptx":
        from ragctl.extract.formats.slides import read_pptx

        return read_pptx(file)
    if kind == "workbook":
        from ragctl.extract.formats.sheets import read_workbook

        return read_workbook(file)
    if kind == "epub":
        from ragctl.extract.formats.epub import read_epub

        return read_epub(archive)
    from ragctl.extract.formats.opendocument import read_opendocument

    return read_opendocument(archive)
