"""Tells the format of a text that came with no name. Every other format is known by its first bytes."""

import csv
import re

from ragctl.extract.registry import is_text
from ragctl.host.charset import decode

_JSON = re.compile(r'\s*(?:\[\s*)*(?:\{\s*"|\[\s*")')
_NOTEBOOK = re.compile(r'\s*\{\s*"cells"\s*:\s*\[\s*\{[^}]*?"cell_type"')
_MAIL = re.compile(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*){3}")
_MAIL_HEADERS = ("from", "date|message-id|mime-version")
_HTML = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--(?:(?!-->).)*-->\s*)*<(?:!doctype html|html|head|body|table|div|h1)\b",
    re.DOTALL | re.IGNORECASE,
)
# Its comments would pass for headings.
_PYTHON = re.compile(r"^(?:import \w+(?:\.\w+)*$|from [\w.]+ import |def \w+\(|class \w+[(:])", re.MULTILINE)
_MARKDOWN = re.compile(r"^(?:#{1,6} +\S.*\n\n|#{2,6} +\S|```|\|? *:?-{3,}:? *\|)", re.MULTILINE)
_RESTRUCTURED = re.compile(r"^\.\. (?:[\w:-]+::|_[^\n]+:)", re.MULTILINE)
_COLUMN_NAME = re.compile(r"[^:]{0,59}[^:.!?]|[A-Z]\w{0,5}\.")  # "No." and "Qty." end no sentence
_LEAST_ROWS = 3


def suffix_for(head: bytes) -> str:
    """The suffix that a file which starts like this would have, or none."""
    text = decode(head, None) if is_text(head) else ""
    if _JSON.match(text):
        return ".ipynb" if _NOTEBOOK.match(text) else ".json"
    if _is_mail(text):
        return ".eml"
    if text.lstrip().startswith(("<", "From ", "#!")):
        return ".html" if _HTML.match(text) and not _MARKDOWN.search(text) else ""
    if _PYTHON.search(text) and not re.search("(?m)^(?:```|## )", text):
        return ".py"
    if _MARKDOWN.search(text):
        return ".md"
    if _RESTRUCTURED.search(text):
        return ".rst"
    return ".csv" if any(_is_table(text, separator) for separator in ",\t;|") else ""


def _is_mail(text: str) -> bool:
    headers = text.split("\n\n", 1)[0]
    has_each = all(re.search(rf"(?im)^(?:{name}):", headers) for name in _MAIL_HEADERS)
    return has_each and _MAIL.match(text) is not None


def _is_table(text: str, separator: str) -> bool:
    """Nearly every row has the same number of cells, and the first such row names them."""
    rows = [row for row in csv.reader(text.splitlines(), delimiter=separator, skipinitialspace=True) if row]
    even = [row for row in rows if len(row) == len(rows[len(rows) // 2])]
    if len(even) < max(_LEAST_ROWS, 0.8 * len(rows) - 1):
        return False
    filled = (list(filter(None, row)) for row in even)
    names = next((cells for cells in filled if len(cells) > 1), None)  # a title above them fills one cell
    if not names or not (names[0][0].isalpha() or names[0] == "#"):
        return False
    return all(map(_COLUMN_NAME.fullmatch, names))
