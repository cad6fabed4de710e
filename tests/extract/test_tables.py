"""Formats made of records: CSV, workbooks and JSON."""

import json
from datetime import date

import pytest

from tests import documents

ROWS = ["Part: bolt; Price: 1,50", "Part: nut; Price: 0,25"]


@pytest.mark.parametrize(
    "content",
    [
        'Part,Price\nbolt,"1,50"\nnut,"0,25"\n',
        'Part, Price\r\nbolt, "1,50"\r\nnut, "0,25"',
        "Part;Price\nbolt;1,50\nnut;0,25\n",
        "sep=;\nPart;Price\nbolt;1,50\nnut;0,25\n",
        "Part\tPrice\nbolt\t1,50\nnut\t0,25\n",
        "Part|Price\nbolt|1,50\nnut|0,25\n",
        "\n;;;\n;Part;Price;\n\n;bolt;1,50;\n;;;\n;nut;0,25;\n",
        "\ufeffPart;Price\nbolt;1,50\nnut;0,25\n".encode("utf-16-le"),
    ],
)
def test_rows_keep_their_column_names(texts, content):
    assert texts("parts.csv", content) == ROWS


def test_a_title_above_the_header_is_prose_and_rows_cite_their_lines(read):
    blocks = read("a.csv", 'Stock, by shelf\nAs of;May\n\nPart;Note;Shelf\nbolt;"two\nlines";4\nnut;;5\n')
    assert [(block.kind, block.text, block.lines) for block in blocks] == [
        ("prose", "Stock, by shelf", (1, 1)),
        ("prose", "As of May", (2, 2)),
        ("row", "Part: bolt; Note: two lines; Shelf: 4", (5, 6)),
        ("row", "Part: nut; Shelf: 5", (7, 7)),
    ]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("bolt,4\nnut,5\n", ["bolt; 4", "nut; 5"]),
        ("Town,2023,2024\nAyr,1,2\n", ["Town: Ayr; 2023: 1; 2024: 2"]),
        ("a,b\n1,2,extra\n3,4\n5,6\n", ["a: 1; b: 2; extra", "a: 3; b: 4", "a: 5; b: 6"]),
        ("a,b,c\n1,2,\n", ["a: 1; b: 2", "c"]),
        ("Who,,Size\nName,Town,Age\nAl,Ayr,9\n", ["Who Name: Al; Who Town: Ayr; Size Age: 9"]),
        ("only,header\n", ["only; header"]),
        ("Name\nSmith, Ann\nLee\nKim\n", ["Name: Smith; Ann", "Name: Lee", "Name: Kim"]),
    ],
)
def test_irregular_tables_lose_nothing(texts, content, rows):
    assert texts("a.csv", content) == rows


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize(
    ("grid", "last"),
    [
        (
            "Part,Count,Shelf/bolt,40,A/nut,30,B/,,/Staff,,/Name,Age,Town/Al,51,Ayr",
            "Name: Al; Age: 51; Town: Ayr",
        ),
        ("Report,Stock,2024-05-01/,,/Part,Count,Shelf/bolt,40,A/nut,30,B", "Part: nut; Count: 30; Shelf: B"),
        ("Model,Aquila/Pressure,40 bar/Weight,12 kg", "Model: Aquila; Pressure: 40 bar; Weight: 12 kg"),
        (
            "Name,2024-05-06,2024-05-07/Al,early,late/Bo,late,off",
            "Name: Bo; 2024-05-06: late; 2024-05-07: off",
        ),
    ],
    ids=["second table", "wide title", "labels and values", "dates as names"],
)
def test_a_value_gets_its_own_columns_name(texts, name, grid, last):
    rows = [[int(cell) if cell.isdigit() else cell for cell in row.split(",")] for row in grid.split("/")]
    content = grid.replace("/", "\n") if name == "a.csv" else documents.xlsx({"Sheet": rows})
    assert texts(name, content)[-1] == last


@pytest.mark.parametrize("mark", ",\t")
@pytest.mark.parametrize(
    ("rows", "cells"),
    [
        ('"Heroes|1977|ok\nLow|1977|fine', [['"Heroes', "1977", "ok"], ["Low", "1977", "fine"]]),
        ('Heroes|1977|"ok\nLow|1977|"so so"', [["Heroes", "1977", '"ok'], ["Low", "1977", "so so"]]),
        ('"Heroes|1977|ok\nLow 12"|1977|fine', [['"Heroes', "1977", "ok"], ['Low 12"', "1977", "fine"]]),
        ('"Heroes|1977|"so so"', [['"Heroes', "1977", "so so"]]),
        ('Heroes|1977|"ok', [["Heroes", "1977", '"ok']]),
        ('Heroes|1977|"one, two\n\nthree, ""4"", five"', [["Heroes", "1977", 'one, two three, "4", five']]),
    ],
)
def test_a_stray_quote_swallows_no_rows(read, rows, cells, mark):
    blocks = read("a.csv", f"Title|Year|Note\n{rows}\nLodger|1979|good\n".replace("|", mark))
    assert [[cell.text for cell in block.record.cells] for block in blocks] == [
        *cells,
        ["Lodger", "1979", "good"],
    ]
    assert blocks[-1].lines == (rows.count("\n") + 3,) * 2


def test_sheets_are_headed_and_numbered(read):
    stock = [["Stock"], [], ["Part", "Count", "Due"], ["bolt", 3, date(2024, 5, 1)], ["nut", 0.1 + 0.2]]
    blocks = read("a.xlsx", documents.xlsx({"Empty": [], "Shed": stock}))[1:]
    assert [(block.kind, block.text, block.page) for block in blocks] == [
        ("heading", "Shed", 2),
        ("row", "Part: bolt; Count: 3; Due: 2024-05-01", 2),
        ("row", "Part: nut; Count: 0.3", 2),
    ]
    assert blocks[1].record.table.caption == "Stock"


def test_xls_and_ods(texts):
    grid = [["Part", "Price"], ["bolt", "1,50"], ["nut", "0,25"]]
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in grid)
    ods = documents.opendocument("spreadsheet", f'<table:table table:name="Shed">{rows}</table:table>')
    assert texts("a.ods", ods) == texts("a.xls", documents.xls("Shed", grid)) == ["Shed", *ROWS]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_records_cite_their_lines(read, name):
    value = {
        "name": "shop",
        "open": True,
        "staff": [{"who": "Zoë", "at": {"floor": 2}}, {"who": "Al", "can": ["a", "b"]}],
    }
    assert [(block.text, block.lines) for block in read(name, json.dumps(value, indent=1))] == [
        ("name: shop; open: true", (2, 3)),
        ("staff.who: Zoë; staff.at.floor: 2", (5, 10)),
        ("staff.who: Al; staff.can: a, b", (11, 17)),
    ]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_json_lines_survive_a_bad_line(read, name):
    blocks = read(name, '{"version": 3.10}\n\n{"cut": \n{"b": null, "c": 1}\n')
    assert [(block.text, block.lines[0]) for block in blocks] == [
        ("version: 3.10", 1),
        ('{"cut": ', 3),
        ("c: 1", 4),
    ]


def test_json_with_comments_is_read_as_source(outline):
    assert outline("tsconfig.json", '{ // why\n"a": 1,\n}') == [("code", '{ // why\n"a": 1,\n}')]
