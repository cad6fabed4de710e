"""Grids as people lay them out, and the records that they hold."""

from itertools import count, islice

import pytest

from ragctl.contract.blocks import Cell, ColumnType, Holds, Record, Table
from ragctl.extract.structure.tables import Row, table_blocks


def blocks(grid, **options):
    """Rows are separated by " / " and cells by "|"."""
    return list(table_blocks((Row(line.split("|")) for line in grid.split(" / ")), **options))


def shown(grid, **options):
    return [block.text if block.record else f"({block.text})" for block in blocks(grid, **options)]


def test_a_record_knows_its_table_and_its_place():
    found = blocks("|Stock|Stock|Stock / | / |Part|Price|Due / |bolt|$1.50|2024-05-01 / |nut", sheet="Shed")
    types = ColumnType(), ColumnType(Holds.NUMBER, "$", "."), ColumnType(Holds.DATE)
    table = Table(("Part", "Price", "Due"), "Stock", "Shed", types=types)
    assert [block.record for block in found] == [
        Record(table, (Cell("bolt"), Cell("$1.50", 1.5), Cell("2024-05-01", "2024-05-01")), 1, (4, 4)),
        Record(table, (Cell("nut"), Cell(""), Cell("")), 2, (5, 5)),
    ]


@pytest.mark.parametrize(
    ("grid", "first"),
    [
        (
            "Shop|Spring|Spring|Autumn|Autumn / Shop|Units|Returns|Units|Returns / Leeds|4|1|6|3 / Ayr|3|9|5|2",
            "Shop: Leeds; Spring Units: 4; Spring Returns: 1; Autumn Units: 6; Autumn Returns: 3",
        ),
        (
            "|2023||2024| / Product|Units|Cost|Units|Cost / Pump|10|500|12|650 / Valve|7|70|9|95",
            "Product: Pump; 2023 Units: 10; 2023 Cost: 500; 2024 Units: 12; 2024 Cost: 650",
        ),
        ("|Sales|Sales / Town|2023|2024 / Ayr|1|2", "Town: Ayr; Sales 2023: 1; Sales 2024: 2"),
        (
            "Name|2024-05-06|2024-05-07 / Ann|early|late / Bob|late|off",
            "Name: Ann; 2024-05-06: early; 2024-05-07: late",
        ),
        ("Details|Values / Part|Cost / bolt|4 / nut|5", "Details Part: bolt; Values Cost: 4"),
        ("Order|Unit / No|Price / A1|4 / A2|5", "Order No: A1; Unit Price: 4"),
        ("Item|Price / Project|included / bolt|4 / nut|5", "Item: Project; Price: included"),
        ("Size|10|20|50 / bolt|1|2|3 / nut|4|5|6", "Size: bolt; 10: 1; 20: 2; 50: 3"),
        ("Part|Count /  / bolt|4 / nut|5", "Part: bolt; Count: 4"),
        ("Code|Meaning / E01|Dry running / E02|Too hot", "Code: E01; Meaning: Dry running"),
        ("Land|Hauptstadt / Peru|Lima / Chile|Santiago", "Land: Peru; Hauptstadt: Lima"),
        ("Role|Holder / Manager|Ann / Sponsor|Bob", "Role: Manager; Holder: Ann"),
        ("Part|Mass|Price / |kg|$ / bolt|4|5 / nut|6|7", "Part: bolt; Mass (kg): 4; Price ($): 5"),
        ("|Day|Day / |Early|Late / Mon|Ann|Bob", "Mon; Day Early: Ann; Day Late: Bob"),
        ("Region|2024 / North|12 / South|15", "Region: North; 2024: 12"),
        ("Metric|2023|2024 / Sales|$10|$12 / Margin|5%|6%", "Metric: Sales; 2023: $10; 2024: $12"),
        ("Item|Min|Max / Supply|3 V|5 V / Draw|2 mA|9 mA", "Item: Supply; Min: 3 V; Max: 5 V"),
        ("Product|Leeds|York / Pump|4|5 / Valve|6|7", "Product: Pump; Leeds: 4; York: 5"),
        ("Item||2023||2024 / Rent||1||2 / Heat||3||4", "Item: Rent; 2023: 1; 2024: 2"),
        ("bolt|steel|zinc|4 / nut|brass|none|5", "bolt; steel; zinc; 4"),
        ("Ann|Leeds|2024-05-01 / Bob|York|2024-06-01", "Ann; Leeds; 2024-05-01"),
    ],
)
def test_headers(grid, first):
    assert shown(grid)[0] == first


@pytest.mark.parametrize("header_rows", [None, 1])
@pytest.mark.parametrize(
    ("grid", "records"),
    [
        (
            "Project|Harbour wall / Manager|Ines Kovar / Sponsor|Dale Murrow",
            ["Project: Harbour wall; Manager: Ines Kovar; Sponsor: Dale Murrow"],
        ),
        (
            "Modell|Aquila / Druck|40 bar / Gewicht|12 kg / Farbe|rot",
            ["Modell: Aquila; Druck: 40 bar; Gewicht: 12 kg; Farbe: rot"],
        ),
        ("Name|Ines Kovar / Hobby|Chess / Pet|Cat", ["Name: Ines Kovar; Hobby: Chess; Pet: Cat"]),
        ("From:|Ann|To:|Bob / Re:|Keys|Cc:|Cy", ["From: Ann; To: Bob; Re: Keys; Cc: Cy"]),
        (
            "Model|KP-200|KP-300 / Pressure|10 bar|16 bar / Mass|9 kg|12 kg",
            ["Model: KP-200; Pressure: 10 bar; Mass: 9 kg", "Model: KP-300; Pressure: 16 bar; Mass: 12 kg"],
        ),
        (
            "|Heron|Osprey / Flow (l/s)|1|2 / Head (m)|8|9",
            ["Heron; Flow (l/s): 1; Head (m): 8", "Osprey; Flow (l/s): 2; Head (m): 9"],
        ),
        (
            "Parameter|Unit|Lite|Pro / Flow|l/s|1|2 / Head|m|8|9",
            ["Lite; Flow: 1 l/s; Head: 8 m", "Pro; Flow: 2 l/s; Head: 9 m"],
        ),
    ],
)
def test_records_written_as_columns(grid, records, header_rows):
    found = blocks(grid, header_rows=header_rows)
    assert [block.text for block in found] == records
    assert all(block.record.table.transposed for block in found)


@pytest.mark.parametrize(
    ("grid", "expected"),
    [
        (
            "Product|Price / Hinge|4 / Latch|7 /  / Courier|Days / Swift|3",
            ["Product: Hinge; Price: 4", "Product: Latch; Price: 7", "Courier: Swift; Days: 3"],
        ),
        ("Part|Count / bolt|4 / Name|Age / Zelda|51", ["Part: bolt; Count: 4", "Name: Zelda; Age: 51"]),
        (
            "Name|Age / Al|4 /  / Bo|not known / Cy|6",
            ["Name: Al; Age: 4", "Name: Bo; Age: not known", "Name: Cy; Age: 6"],
        ),
        (
            "Name|Town / Al|Ayr /  / Room|Owner / Teal|Bo",
            ["Name: Al; Town: Ayr", "Room: Teal; Owner: Bo"],
        ),
        (
            "Part|Count||Courier|Days / bolt|4||Swift|3 / nut|5",
            ["Part: bolt; Count: 4", "Part: nut; Count: 5", "Courier: Swift; Days: 3"],
        ),
        (
            "Report|Stock|Date|2024-05-01 /  / Part|Count|Shelf|Owner / bolt|40|A|Al / nut|3|B|Bo",
            [
                "(Report Stock Date 2024-05-01)",
                "Part: bolt; Count: 40; Shelf: A; Owner: Al",
                "Part: nut; Count: 3; Shelf: B; Owner: Bo",
            ],
        ),
        (
            "Name|Town / Al|Ayr /  / Bo|Hull / Cy|York",
            ["Name: Al; Town: Ayr", "Name: Bo; Town: Hull", "Name: Cy; Town: York"],
        ),
        (
            "Part|Count / Steel|Steel / bolt|4 / Part|Count / Brass|Brass / nut|5 / Note: counted in May",
            ["Steel; Part: bolt; Count: 4", "Brass; Part: nut; Count: 5", "(Note: counted in May)"],
        ),
        ("```csv / Part|Cost / bolt|4 / nut|5 / ```", ["Part: bolt; Cost: 4", "Part: nut; Cost: 5"]),
        ("Part|Cost / ----|---- / bolt|4 / nut|5 / =====", ["Part: bolt; Cost: 4", "Part: nut; Cost: 5"]),
        ("Part|Cost / bolt / nut|5", ["Part: bolt", "Part: nut; Cost: 5"]),
        (
            "Part|Cost / Steel / bolt|4 / Brass / nut|5",
            ["Steel; Part: bolt; Cost: 4", "Brass; Part: nut; Cost: 5"],
        ),
        (
            "All prices are net. / Part|Price / bolt|4 / nut|5 /  / Ask Ann",
            ["(All prices are net.)", "Part: bolt; Price: 4", "Part: nut; Price: 5", "(Ask Ann)"],
        ),
    ],
)
def test_tables_sections_and_notes_are_told_apart(grid, expected):
    assert shown(grid) == expected


def test_each_table_has_its_own_title_and_positions():
    found = blocks("Stock / Part|Count / bolt|4 / nut|5 /  / Staff / Name|Age / Zelda|51")
    assert [(block.record.table.caption, block.record.position) for block in found] == [
        ("Stock", 1),
        ("Stock", 2),
        ("Staff", 1),
    ]


def test_a_table_streams():
    endless = (Row([f"part {n}", str(n)] if n else ["Part", "Count"]) for n in count())
    assert next(islice(table_blocks(endless), 2500, None)).text == "Part: part 2501; Count: 2501"


@pytest.mark.parametrize(
    "grid", ["Hotel room|$640|Air|$1,180 / Meals|$215|Visa|$95", "Name|Ann|Nights|3 / Town|Leeds|Meals|2"]
)
def test_a_form_that_opens_with_an_amount_has_no_header(grid):
    cells = grid.replace(" / ", "|").split("|")
    assert [block.text for block in blocks(grid)] == [
        "; ".join(map("{}: {}".format, cells[::2], cells[1::2]))
    ]


def test_a_lone_dash_names_no_section(texts):
    rows = texts("a.csv", "Model,Kg,Bought\n,-,\nAvocet,14,2026-03-14\nBittern,19,2026-04-15\n")
    assert rows[:2] == [
        "Model: Avocet; Kg: 14; Bought: 2026-03-14",
        "Model: Bittern; Kg: 19; Bought: 2026-04-15",
    ]
