"""Each table is typed once: its columns, its cells, and the rows that are not data."""

import io
import json

import pytest
import xlsxwriter

from ragctl.contract.blocks import ColumnType, Holds, RowRole
from ragctl.extract.structure.tables import Row, table_blocks
from ragctl.extract.workbooks.formulas import sums_up


def column(cells, name="Value", separator=""):
    rows = [["Kind", name, "Note"], *([f"kind {chr(97 + at)}", cell, "y"] for at, cell in enumerate(cells))]
    return [block.record for block in table_blocks(map(Row, rows), header_rows=1, separator=separator)]


def records(grid):
    rows = (Row(line.split("|")) for line in grid.split(" / "))
    return [block.record for block in table_blocks(rows, header_rows=1) if block.record]


def workbook(fill):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        fill(book, book.add_worksheet("Spend"))
    return out.getvalue()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.50", "$12", "7.5%", "16 bar", "£1.2m", "5k"], [1234.5, 12, 7.5, 16, 1.2e6, 5000]),
        (
            ["(3)", "−2", "–4", "200.00-", "$ (5.00)", "($6)", "-$7", "8 €-"],
            [-3, -2, -4, -200, -5, -6, -7, -8],
        ),
        (["1.234", "5"], [None, 5]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1.234", "0,5 €", "1.234.567,89", "200,-"], [1234, 0.5, 1234567.89, 200]),
        (["10,000", "1 028 295", "1’200.50", "12,34,567"], [10000, 1028295, 1200.5, 1234567]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["１２００．５０", "7", "10⁶"], [1200.5, 7, None]),
        (["208 km (129 mi)", "2nd", "41[3]", "~7", "$ -"], [208, 2, 41, 7, 0]),
        (["100.00", "40.00 CR"], [100, -40]),
        (["100.00 DR", "40.00 CR", "5"], [-100, 40, None]),
        (["12", "#REF!", "n/a", "", "30"], [12, None, None, None, 30]),
        (["7:30", "08:15", "1h 45m"], [7.5, 8.25, 1.75]),
        (["59:24", "1:30:00"], [0.99, 1.5]),
        (["02134", "90210"], [None, None]),
        (["01/02/2024", "03/03/2024"], [None, "2024-03-03"]),
        (["01/02/2024", "13/02/2024"], ["2024-02-01", "2024-02-13"]),
        (["01/02/2024", "2/13/2024 1:05 PM"], ["2024-01-02", "2024-02-13T13:05:00"]),
        (
            ["2024-05-01", "03/04", "2024-05-03 00:00:00.000", "45000", "2024-05-04"],
            ["2024-05-01", None, "2024-05-03", "2023-03-15", "2024-05-04"],
        ),
        (["15 August 1992", "Oct 5, 1998", "2024-02-30"], ["1992-08-15", "1998-10-05", None]),
        (
            ["3. März 2025", "1er août 2024", "01.02.2024", "Mar-24"],
            ["2025-03-03", "2024-08-01", "2024-02-01", "2024-03"],
        ),
        (["3 May", "May 4"], ["0000-05-03", "0000-05-04"]),
        (["KP-300", "3–1", "12A", "1.2.3", "10-24", "4111111111111111"], [None] * 6),
    ],
)
def test_cells_are_typed_as_far_as_their_column_settles(cells, values):
    assert [record.cells[1].value for record in column(cells)] == pytest.approx(values)


@pytest.mark.parametrize(
    ("separator", "cells", "first"),
    [
        (";", ["1,250", "300"], None),
        (";", ["1.200", "300"], None),
        (";", ["1.200", "3,5"], 1200),
        (",", ["1,250", "300"], 1250),
        (",", ["1.125", "300"], 1.125),
        (",", ["1.200", "300"], None),
    ],
)
def test_a_files_separator_tells_how_far_to_trust_a_point(separator, cells, first):
    assert column(cells, separator=separator)[0].cells[1].value == first


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("Price", ["1.234,50 €", "7,00 €"], ColumnType(Holds.NUMBER, "€", ",")),
        ("Due", ["13/02/2024", "01/02/2024"], ColumnType(Holds.DATE, "", "dmy")),
        ("Order date", ["45000", "45001"], ColumnType(Holds.DATE)),
        ("Salary", ["45000", "45001"], ColumnType(Holds.NUMBER)),
        ("Hours", ["7:30", "8:00"], ColumnType(Holds.DURATION, "h", "2")),
        ("Lap", ["1:02.5", "1:03.25"], ColumnType(Holds.DURATION, "min", "2")),
        ("customerID", ["4", "4", "9"], ColumnType(Holds.CODE)),
        ("Season", ["1938/39", "1939/40"], ColumnType(Holds.CODE, "year")),
        ("Amount", ["1990", "2000", "2010"], ColumnType(Holds.NUMBER)),
        ("Region", ["NA", "EMEA"], ColumnType()),
    ],
)
def test_a_column_has_a_type_a_unit_and_a_convention(name, cells, expected):
    assert column(cells, name)[0].table.types[1] == expected


@pytest.mark.parametrize(
    ("grid", "summaries"),
    [
        ("Item|Amount / Design|1200 / Printing|700 / Delivery|500 / Zu zahlen|2400", [5]),
        ("Item|Amount / Labour|812.40 / Parts|455.15 / Yours|1267.55", [4]),
        ("Item|Amount / a|100 / b|200 / c|300", []),
        ("Item|Amount / North|1200 / East|700 / West|300 / Central|150 / Islands|50 / Far|75", []),
        (
            "Payee|Amount|Note / Bakery|20|bread / Total Fitness|45| / Water|60|quarter / Total Energies|30|",
            [],
        ),
        ("Payee|Date|Amount / Esso|2026-01-02|40 / Total|2026-01-09|55 / Shell|2026-01-16|38", []),
        (
            "Item|Kind|Cost / Rope|Gear|10 / Total station|Gear|500 / Subtotal||510 / Tea|Food|5 / Grand total||515",
            [4, 6],
        ),
        ("Item|Amount / a|110 / b|90 / Net|200 / VAT|40 / Gross|240", [4, 6]),
        (
            "Item|Amount / Sales|900 / Fees|100 / Total in|1000 / Rent|300 / Pay|450 / Total out|750 / Left|250",
            [4, 7, 8],
        ),
        ("Name|Score / Max|4 / Ida|9 / Ole|5 / Max|9 / Min|4 / Average|6", [5, 6, 7]),
        ("Name|Score / Ida|9 / Ole|5 / Max|7", []),
        (
            "Row Labels|Sum of Cost / North|35 / Rope|12 / Tar|23 / South|9 / Rope|9 / Grand Total|44",
            [2, 5, 7],
        ),
        ("Region|Sales / All regions|60 / North|10 / South|20 / East|30", [2]),
    ],
)
def test_rows_that_are_worked_out_from_others_are_known_by_their_figures(grid, summaries):
    found = records(grid)
    assert [record.rows[0] for record in found if record.role is RowRole.SUMMARY] == summaries
    assert not any(record.role is RowRole.UNSURE for record in found)


@pytest.mark.parametrize("last", ["Rent|1200", "Total costs|1150"])
def test_a_last_row_that_may_be_a_total_is_marked_as_unsure(last):
    assert records(f"Item|Amount / Design|700 / Printing|500 / {last}")[-1].role is RowRole.UNSURE


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("SUM(B2:B9)", True),
        ("ROUND(AVERAGE($B$2:B9), 2)", True),
        ("B5+B9", True),
        ("SUBTOTAL(109,Spend[Amount])", True),
        ('SUMIF(A2:A9,"x",B2:B9)', True),
        ("SUM(C10:F10)", False),
        ("B9+A10", False),
        ("B9+1", False),
        ("MAX(B$1:B9)+1", False),
        ("SUM(March!B2:B9)", False),
    ],
)
def test_a_formula_over_its_own_column_sums_up(formula, expected):
    assert sums_up(formula, "B", 10) is expected


def test_a_sheet_gives_stored_values_formulas_merges_and_hidden_rows(read):
    def fill(book, sheet):
        whole = book.add_format({"num_format": '_($* #,##0_);_($* (#,##0);_($* "-"_)'})
        sheet.write_column(
            0, 0, ["Item", "Tea", "Bun", "Refund", "Bed", "Bed again", "Old", "Largest outlay"]
        )
        sheet.write(0, 1, "Amount")
        sheet.write_column(1, 1, [8.49, 0, -2.6], whole)
        sheet.merge_range(4, 1, 5, 1, 90, whole)
        sheet.write(6, 1, 7)
        sheet.set_row(6, options={"hidden": True})
        sheet.write_formula(7, 1, "=MAX(B2:B4)", whole, 8.49)

    found = [block.record for block in read("a.xlsx", workbook(fill)) if block.record]
    assert [(*record.cells[1], record.role, record.inherited) for record in found] == [
        ("$8", 8.49, "", ()),
        ("$-", 0, "", ()),
        ("$(3)", -2.6, "", ()),
        ("$90", 90, "", ()),
        ("$90", 90, "", (1,)),
        ("7", 7, "hidden", ()),
        ("$8", 8.49, "summary", ()),
    ]


def test_a_label_that_is_written_once_reaches_its_rows_and_no_total():
    found = records(
        "Site|Item|Amount / Leeds|Rent|1200 / |Power|450 / York|Rent|900 / |Power|380 / |Total|2930"
    )
    assert [(record.cells[0].text, record.inherited) for record in found] == [
        ("Leeds", ()), ("Leeds", (0,)), ("York", ()), ("York", (0,)), ("", ()),
    ]  # fmt: skip


def test_a_name_that_is_merely_missing_is_not_filled_in():
    assert [record.cells[0].text for record in records("Payee|Amount|Fee / Ida|5|1 / |7|2 / Ole|9|4")] == [
        "Ida",
        "",
        "Ole",
    ]


PARTS = [
    {"part": "bolt", "price": 1.2, "bin": {"row": 4}},
    {"part": "nut", "price": 3, "tags": ["small", "zinc"]},
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps(PARTS).replace("1.2", "1.200")),
        ("a.json", json.dumps({"count": 2, "parts": PARTS}, indent=1)),
        ("a.jsonl", "\n".join(map(json.dumps, PARTS))),
        (
            "a.yaml",
            "parts:\n  - part: bolt # steel\n    price: 1.2\n    bin: {row: 4}\n"
            "  - part: nut\n    price: 3\n    tags: [small, zinc]\nend: 1\n",
        ),
    ],
)
def test_an_array_of_records_is_a_table(name, text, read):
    bolt, nut = [block.record for block in read(name, text) if block.record]
    assert bolt.table.columns == ("part", "price", "bin.row", "tags")
    assert (bolt.cells[1].value, nut.cells[1].value, nut.cells[2].text, nut.cells[3].text) == (
        1.2,
        3,
        "",
        "small, zinc",
    )


def test_a_record_too_long_for_one_entry_is_still_one_row(read):
    orders = [{"id": n, "lines": [{"note": "x" * 900}] * n} for n in (1, 4, 2)]
    assert [b.record.cells[0].text for b in read("a.json", json.dumps(orders)) if b.record] == ["1", "4", "2"]


@pytest.mark.parametrize(
    "text",
    [
        "a: &a [x, y]\nb: [*a, *a]\n",
        "- {a: 1}\n- {a: 2} # two\n# end",
        "{{ if .x }}\n- a: 1\n",
        "k: [{a: 1}, {a: 2}]",
        "# top\na:\n  # about b\n  b:\n    c: 1\n  d: |\n    e: f\ng:\n- h: 1\n  i:\n    j:\n      k: 2\nl: 3",
    ],
)
def test_yaml_loses_no_word(text, read):
    assert sorted(" ".join(block.text for block in read("a.yaml", text)).split()) == sorted(text.split())
