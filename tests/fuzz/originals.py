"""The documents that are mutated, which are those of the readers' own tests."""

import json
import subprocess
import sys
from pathlib import Path

from tests import documents
from tests.extract import test_docx as word
from tests.extract import test_mail, test_manpages, test_markup, test_pdf_tables, test_plain_text
from tests.extract import test_other_word_processors as old_word
from tests.extract.ole import ole_file
from tests.extract.test_faults import WHOLE
from tests.fuzz.mutations import unzipped

_MAX_BYTES = 200_000  # what is larger tests a limit
_ROWS = [["Part", "Price", "Due"], ["bolt", "1.50", "2024-05-01"], ["nut", "7%", "2024-06-01"]]


def one_of_each_kind() -> dict[str, bytes]:
    reply = test_mail.mail("Café", "No.\n\nOn 4 Mar 2031 at 10:00 Ann wrote:\n> Friday?\n", cte="8bit")
    cells = "".join(f"<tr><td>{'<td colspan=1>'.join(row)}" for row in _ROWS)
    clauses = word.item("Delivery") + word.item("On weekdays.", 1) + word.table(*_ROWS)
    texts = {
        "man.8": test_manpages.MAN,
        "mdoc.1": test_manpages.MDOC,
        "guide.md": test_markup.GUIDE,
        "manual.rst": test_markup.MANUAL,
        "manual.txt": test_plain_text.MANUAL,
        "readme.txt": test_plain_text.README,
        "parts.csv": "".join(f"{';'.join(row)}\n" for row in _ROWS),
        "parts.json": json.dumps([dict(zip(_ROWS[0], row, strict=True)) for row in _ROWS[1:]]),
        "parts.html": f"<h1>Parts</h1><ol start=3><li>Open</ol><table>{cells}</table>",
    }
    return {name: text.encode() for name, text in texts.items()} | {
        **WHOLE,
        "reply.eml": reply.as_bytes(),
        "site.msg": ole_file(test_mail.properties(x0037001F="Site", x0C1A001F="Ann", x1000001F="Go.")),
        "steps.doc": old_word.doc(("Café\r", b"", old_word.PLAIN), ("Open\rShut\r", b"", old_word.NUMBERED)),
        "clauses.docx": word.package(clauses, numbering=word.numbering()),
        "parts.xlsx": documents.xlsx({"Parts": [*_ROWS, ["washer", 0.25, 45413]]}),
        "parts.xls": documents.xls("Parts", _ROWS),
        "pumps.pdf": documents.drawn_pdf([test_pdf_tables.table(test_pdf_tables.PUMPS, ruled=True)]),
    }


def all_that_the_tests_write(folder: Path) -> dict[str, bytes]:
    """Runs the readers' tests, and takes what they leave in `folder`."""
    tests = Path(__file__).parents[1] / "extract"
    command = [sys.executable, "-m", "pytest", "-q", tests, "--ignore", tests / "test_worker.py"]
    subprocess.run([*command, "--basetemp", folder], check=True)
    found = {}
    for path in sorted(folder.glob("*/*")):
        if path.is_file() and path.suffix and not path.parent.is_symlink():
            content = path.read_bytes()
            if len(content) + sum(map(len, unzipped(content).values())) <= _MAX_BYTES:
                found.setdefault(content, f"{len(found)}{path.suffix}")
    return {name: content for content, name in found.items()}
