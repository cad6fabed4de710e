"""EPUB books: their chapters in reading order."""

import posixpath
from collections.abc import Iterator
from typing import IO
from urllib.parse import unquote
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from ragctl.contract.blocks import Block
from ragctl.extract.formats.webpage import html_blocks
from ragctl.extract.limits import FailedError
from ragctl.extract.registry import Options, register
from ragctl.host.charset import decode

_ENCRYPTION = "META-INF/encryption.xml"


@register("epub", suffixes="epub", container="zip", marker="application/epub|META-INF/container.xml")
def read_epub(file: IO[bytes], options: Options) -> Iterator[Block]:
    archive = ZipFile(file)
    chapters = _spine(archive)
    if _ENCRYPTION in archive.namelist():  # free books list their obfuscated fonts there
        references = fromstring(archive.read(_ENCRYPTION)).iterfind(".//{*}CipherReference")
        if any(unquote(reference.get("URI", "")) in chapters for reference in references):
            raise FailedError("locked by drm")
    for chapter in chapters:
        yield from html_blocks(decode(archive.read(chapter), None))


def _spine(archive: ZipFile) -> list[str]:
    container = fromstring(archive.read("META-INF/container.xml"))
    location = container.findall(".//{*}rootfile")[0].attrib["full-path"]
    package = fromstring(archive.read(location))
    paths = {
        item.get("id"): posixpath.normpath(posixpath.join(location, "..", unquote(item.get("href", ""))))
        for item in package.iterfind("{*}manifest/{*}item")
        if "html" in item.get("media-type", "")
    }
    present = set(archive.namelist())
    listed = (paths.get(entry.get("idref"), "") for entry in package.iterfind("{*}spine/{*}itemref"))
    return [path for path in listed if path in present]
