"""What the index keeps of an entry beside its text: its label, date and cells, and who read it."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from ragctl.ingest import outcomes, prepare
from ragctl.text.dates import date_in
from tests.documents import archive, pdf

PNG = b"\x89PNG\r\n\x1a\n" + bytes(32)


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("2026-05-12-ops.md", "2026-05-12"),
        ("scan_20260512.pdf", "2026-05-12"),
        ("Minutes, 5th October 2026", "2026-10-05"),
        ("Sept. 7, 2026", "2026-09-07"),
        ("Protokoll 12.05.2026", "2026-05-12"),
        ("Report March 2024", "2024-03"),
        ("travel-policy-2024.docx", "2024"),
        ("01/02/2024", "2024"),
        ("2026-13-45", "2026"),
        ("KX-2020 manual", None),
        ("order 120245", None),
        ("version 1.2024", None),
    ],
)
def test_the_date_in_a_title_or_name(text, date):
    assert date_in(text) == date


@pytest.mark.parametrize(
    ("name", "content", "date"),
    [
        ("2020-01-01.eml", "Subject: Hi\nDate: Tue, 12 May 2026 10:00:00 +0000\n\nwalrus", "2026-05-12"),
        ("minutes-2025.md", "# Meeting of 3 June 2025\n\nwalrus", "2025-06-03"),
        ("policy-2024.txt", "walrus", "2024"),
        ("vision-2090.txt", "walrus", "2001-09-09"),
        ("notes.txt", "walrus, since 1999", "2001-09-09"),
    ],
)
def test_a_document_has_its_own_date_or_else_the_files(name, content, date, put, docs, rag):
    os.utime(put(name, content), (10**9, 10**9))
    rag.index(docs, keyword_only=True)
    assert rag.query("walrus", mode="keyword").hits[0].date == date


def test_a_copy_under_another_date_gets_that_date(put, docs, rag):
    put("a-2024.txt", "walrus"), put("a-2025.txt", "walrus")
    rag.index(docs, keyword_only=True)
    (hit,) = rag.query("walrus", mode="keyword").hits
    assert (hit.date, hit.path[-8:], hit.copies[0][-8:]) == ("2025", "2025.txt", "2024.txt")


def test_a_label_says_where_an_entry_stands(put, docs, rag):
    put(
        "aquila.html",
        "<h1>Pump</h1><h2>Options</h2><dl><dt>eco</dt><dd>Slow.</dd><dt>boost</dt><dd>Fast.</dd></dl>",
    )
    rag.index(docs, keyword_only=True)
    labels = [rag.query(word, mode="keyword").hits[0].label for word in ("slow", "fast")]
    assert labels == ["aquila > Pump > Options > eco", "aquila > Pump > Options > boost"]


def test_a_table_keeps_its_typed_cells_until_its_file_goes(put, docs, rag, index_folder):
    def stored():
        with closing(sqlite3.connect(index_folder / "index.sqlite")) as db:
            rows = db.execute(
                "SELECT columns, first_row, cells FROM records LEFT JOIN tables ON tables.id = table_id"
            )
            return [(json.loads(columns), row, json.loads(cells)) for columns, row, cells in rows]

    path = put("parts.csv", "Part,Price,Due\nbolt,$4.50,2026-05-12\nnut,$0.25,2026-06-01\n")
    put("other.txt", "something else")
    rag.index(docs, keyword_only=True)
    expected = stored()
    assert expected[1] == (["Part", "Price", "Due"], 3, [["nut", None], ["$0.25", 0.25], ["2026-06-01"] * 2])
    assert first_rows(rag) == (3, 3)
    path = path.rename(path.with_name("moved.csv"))
    rag.index(keyword_only=True)
    assert (stored(), first_rows(rag)) == (expected, (3, 3))
    path.unlink()
    rag.index(keyword_only=True)
    assert stored() == []


def first_rows(rag):
    return rag.query("nut", mode="keyword").hits[0].rows


@pytest.mark.parametrize(
    ("members", "indexed", "reason"),
    [
        ({"a.txt": "walrus", "b.exe": bytes(99)}, True, None),
        (
            {"a.txt": "walrus", "b.pdf": pdf(["x"], locked=True)},
            True,
            "not read in full: needs a password (b.pdf)",
        ),
        ({"a.txt": "walrus", **{f"{n}.pdf": "" for n in range(7)}}, True, "(4.pdf), 2 more"),
        ({"a.txt": "walrus", "b.png": PNG}, True, "no text on 1 scanned page(s); --ocr reads it"),
        ({"b.png": PNG}, False, "no text: a scan or an image; --ocr reads it"),
    ],
)
def test_a_files_status_says_what_is_missing_from_it(members, indexed, reason, put, docs, cli):
    path = put("a.zip", archive(members))
    assert cli("index", docs, "--keyword-only").code == 0
    status = cli("status", path, "--json").json
    assert status["indexed"] is indexed
    assert status["reason"].endswith(reason) if reason else status["reason"] is None


def test_a_newer_extractor_reads_every_file_again_and_keeps_the_vectors(pump, rag, monkeypatch):
    monkeypatch.setattr(outcomes, "_SETTLING_NS", -1)
    assert rag.index().unchanged == 1
    monkeypatch.setattr(prepare, "EXTRACTOR_VERSION", prepare.EXTRACTOR_VERSION + 1)
    result = rag.index()
    assert (result.updated, result.embedded, rag.index().unchanged) == (1, 0, 1)
