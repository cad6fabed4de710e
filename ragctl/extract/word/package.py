"""The XML parts of a zipped document, without namespaces: Word's strict and usual files differ only in those."""

from functools import lru_cache
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile


def part(archive: ZipFile, name: str) -> Element:
    """Empty if the document has no such part."""
    try:
        root = fromstring(archive.read(name))
    except KeyError:
        return Element("missing")
    for node in root.iter():
        node.tag = _local(node.tag)
        if attributes := node.items():
            node.attrib = {_local(key): value for key, value in attributes}
    return root


def integer(text: str | None, default: int = 0) -> int:
    return int(text) if text and text.isdecimal() else default


@lru_cache(4096)
def _local(name: str) -> str:
    return name.rpartition("}")[2]
