"""When a zipped office file says that it was last saved."""

from datetime import datetime
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import ZipFile

from ragctl.contract.blocks import Block, Kind

_PLACES = {"docProps/core.xml": "{*}modified", "meta.xml": "{*}meta/{*}date"}
# python-pptx and python-docx leave these in every file that they make.
_TEMPLATE_DATES = ("2013-01-27T09:15:58Z", "2013-12-23T23:15:00Z")


def modified(archive: ZipFile) -> list[Block]:
    for name, path in _PLACES.items():
        try:
            stated = fromstring(archive.read(name)).findtext(path, "").strip()
            saved = Block(Kind.MODIFIED, datetime.fromisoformat(stated).isoformat())
        except (KeyError, ParseError, ValueError):  # a file is whole without its properties
            continue
        return [] if stated in _TEMPLATE_DATES else [saved]
    return []
