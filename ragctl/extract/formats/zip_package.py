"""Zip files: finds which document one holds, and turns down bombs and locked files."""

from collections.abc import Iterator
from typing import IO
from zipfile import BadZipFile, ZipFile

from ragctl.contract.blocks import Block
from ragctl.extract.limits import FailedError, SkippedError, size_in_words
from ragctl.extract.registry import HEAD_BYTES, Options, format_inside, format_named, register


@register("zip", signature=rb"PK\x03\x04")
def read_zip(file: IO[bytes], options: Options) -> Iterator[Block]:
    claimed = format_named(str(getattr(file, "name", "")))
    named_as_document = claimed is not None and claimed.container == "zip"
    try:
        archive = ZipFile(file)
    except BadZipFile:
        file.seek(0)
        head = file.read(HEAD_BYTES)
        if named_as_document or b"[Content_Types].xml" in head or b"mimetype" in head:
            raise FailedError("truncated or damaged") from None
        raise SkippedError("not a document") from None
    members = archive.infolist()
    locked = any(member.flag_bits & 1 for member in members)
    form = None if locked else format_inside("zip", _markers(archive))
    if form is None:
        if named_as_document:
            raise FailedError("needs a password" if locked else "damaged: no document inside")
        raise SkippedError("an archive, not a document")
    if sum(member.file_size for member in members) > options.max_inflated_bytes:
        raise SkippedError(f"inflates past the limit of {size_in_words(options.max_inflated_bytes)}")
    manifest = "META-INF/manifest.xml"
    if manifest in archive.namelist() and b"encryption-data" in archive.read(manifest):
        raise FailedError("needs a password")
    return form.read(file, options)


def _markers(archive: ZipFile) -> list[str]:
    if "mimetype" not in archive.namelist():
        return archive.namelist()
    with archive.open("mimetype") as member:
        return [member.read(100).decode("ascii", "ignore").strip()]
