"""`ragctl extract`."""

import csv
import json

import pytest

from ragctl import DocumentRow
from tests import documents
from tests.fields.conftest import FIELDS, FLAGS, invoice, values

EXPECTED = [["Acme Ltd", "2031-07-09", 2380], ["=Börse", None, -4.5]]


def test_each_cell_is_typed_and_has_its_quote_and_place(cli, docs, invoices):
    outcome = cli("extract", docs, *FLAGS, "--json")
    rows = outcome.json["rows"]
    assert (outcome.code, [row["path"] for row in rows], values(rows)) == (
        0,
        list(map(str, invoices)),
        EXPECTED,
    )
    (cited,) = rows[0]["fields"]["due"]["citations"]
    assert (cited["quote"], cited["lines"], cited["highlights"]) == (
        "It is due on 9 July 2031.",
        [3, 3],
        [[13, 24]],
    )
    assert rows[1]["fields"]["due"]["reason_code"] == "not_found"


def test_csv_is_for_excel(cli, docs, invoices):
    out = cli("extract", docs, *FLAGS, "--format", "csv").out
    assert (out[0], out[-2:]) == ("\ufeff", "\r\n")
    assert list(csv.reader(out[1:].splitlines())) == [
        ["path", "vendor", "due", "total"],
        [str(invoices[0]), "Acme Ltd", "2031-07-09", "2380"],
        [str(invoices[1]), "'=Börse", "", "-4.5"],
    ]


def test_a_table_with_sources_and_lines_of_json(cli, docs, invoices, tmp_path):
    assert cli("extract", docs, "--field", FIELDS[1], "--sources").out.splitlines() == [
        "path  due         due_confidence  due_place  due_quote",
        "a.md  2031-07-09  0.9             line 3     It is due on 9 July 2031.",
        "b.md",
    ]
    (listed := tmp_path / "fields.txt").write_text("# Invoices\n\n" + "\r\n".join(FIELDS), "utf-16")
    lines = cli("extract", docs, "--fields", listed, "--format", "jsonl").out.splitlines()
    assert values(map(json.loads, lines)) == EXPECTED


def test_without_a_path_it_covers_the_index_as_narrowed(rag, docs, invoices):
    rag.index(docs)
    events = []
    (row,) = rag.extract(fields=FIELDS, path="b.*", on_event=events.append).rows
    assert (row.path, [event for event in events if isinstance(event, DocumentRow)]) == (
        str(invoices[1]),
        [row],
    )
    assert rag.passage(row.fields["total"].citations[0].id).path == row.path


def test_a_value_that_is_not_in_the_document_or_is_doubted_leaves_the_cell_empty(cli, docs, invoices, script):
    script.fills = {"vendor": lambda text: "Acme Ltd"}
    assert values(cli("extract", docs, "--field", FIELDS[0], "--json").json["rows"]) == [["Acme Ltd"], [None]]
    doubted = cli("extract", docs, "--field", FIELDS[0], "--json", "--min-confidence", "0.95")
    assert (doubted.code, doubted.json["rows"][0]["fields"]["vendor"]["reason_code"]) == (1, "unsure")


def test_a_yes_or_no_and_a_list(rag, put, script):
    path = put("a.md", "Ann and Bo are the parties. Pets are not allowed.")
    script.points_at = "Pets are not allowed."
    script.fills = {"pets": lambda _: False, "who": lambda _: ["Ann", "bo"], "all": lambda _: ["Ann", "Cy"]}
    cells = rag.extract(path, fields=["pets:yesno=Pets?", "who:list=Who?", "all:list=All?"]).rows[0].fields
    assert [cell.value for cell in cells.values()] == [False, ["Ann", "Bo"], None]
    assert cells["pets"].citations[0].quote == script.points_at


def test_a_long_document_is_searched_and_its_fields_share_a_reading(rag, put, script):
    filler = "".join(f"## Clause {n}\n\nNothing of note is agreed in clause {n}.\n\n" for n in range(60))
    path = put(
        "a.md",
        f"{invoice('Acme', '$5', '')}\n\n{filler}## Payment\n\nPayment is due on 1 May 2031.\n\n{filler}",
    )
    script.fills = {"vendor": r"from (.*)", "due": r"due on (.*)\."}
    cells = rag.extract(path, fields=FIELDS[:2]).rows[0].fields
    assert [cell.value for cell in cells.values()] == ["Acme", "2031-05-01"]
    assert len(script.prompts) == 1
    assert script.prompts[0].count("Clause") < 20


@pytest.mark.parametrize("indexed", [False, True])
def test_a_bad_file_or_a_scan_is_reported_and_stops_nothing(cli, docs, put, invoices, indexed):
    bad = [put("0.pdf", documents.pdf(["x"])[:90]), put("scan.png", documents.picture("Invoice"))]
    put("tool.bin", bytes(range(256)))
    if indexed:
        cli("index", docs)
    for _ in range(2):
        outcome = cli("extract", *[docs] * (not indexed), *FLAGS, "--json")
        assert (outcome.code, values(outcome.json["rows"])) == (3, EXPECTED)
        assert [problem["path"] for problem in outcome.json["failed"]] == list(map(str, bad))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ([], "no fields"),
        (["When?"], "has no ="),
        (["a:money=Sum?"], "'money'"),
        (["a="], "no question"),
        (['a"=Who?'], "cannot be a field's name"),
        (["path=Where?"], "cannot be a field's name"),
        (["a=Who?", "a=When?"], "Two fields"),
    ],
)
def test_a_bad_field_is_named(cli, docs, fields, cause):
    outcome = cli("extract", docs, *(word for field in fields for word in ("--field", field)))
    assert (outcome.code, cause in outcome.err) == (2, True)


def test_an_empty_sheet_is_explained(cli, docs, invoices):
    outcome = cli("extract", docs, *FLAGS, "--path", "elsewhere")
    assert (outcome.code, "no document to read" in outcome.err) == (1, True)
