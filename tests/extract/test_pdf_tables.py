"""A PDF's tables, columns and forms."""

from itertools import pairwise

import pytest

from ragctl.extract.pdf.continuation import OpenTable
from ragctl.extract.pdf.page import Grid
from tests.documents import drawn_pdf, printed

HEADER = ["Model", "Weight (kg)", "Notes"]
PUMPS = [HEADER, ["Avocet", "14", "Quiet"], ["Bittern", "19", "Loud"], ["Curlew", "27", "Costly"]]
ROWS = [f"Model: {model}; Weight (kg): {weight}; Notes: {notes}" for model, weight, notes in PUMPS[1:]]
EDGES = (70, 170, 270, 450)


def table(rows, top=700, height=30, *, ruled=False):
    drawn = "".join(
        printed(cell, x=x + 2, y=top - height * at - 11)
        for at, row in enumerate(rows)
        for x, cell in zip(EDGES, row, strict=False)
    )
    for at in range(len(rows) * ruled):
        drawn += "".join(box(left, right, top - height * at, height) for left, right in pairwise(EDGES))
    return drawn


def box(left, right, top, height):
    return f"{left} {top - height} {right - left} {height} re S "


@pytest.mark.parametrize("ruled", [False, True])
@pytest.mark.parametrize("height", [14, 30])
def test_values_keep_their_columns(texts, ruled, height):
    assert texts("a.pdf", drawn_pdf([table(PUMPS, height=height, ruled=ruled)])) == ROWS


@pytest.mark.parametrize("ruled", [False, True])
def test_cells_may_wrap_or_be_empty(texts, ruled):
    rows = [
        HEADER,
        ["Avocet\nMark II", "14", "Drain before frost.\nKeep dry."],
        ["Bittern", "", "Loud"],
        PUMPS[3],
    ]
    assert texts("a.pdf", drawn_pdf([table(rows, ruled=ruled)])) == [
        "Model: Avocet Mark II; Weight (kg): 14; Notes: Drain before frost. Keep dry.",
        "Model: Bittern; Notes: Loud",
        ROWS[2],
    ]


@pytest.mark.parametrize("space", ["", " "])
def test_a_row_may_be_drawn_as_one_kerned_string(texts, space):
    def row(cells):
        return "".join(f"({cell}{space}){-600 * (16 - len(cell))}" for cell in cells)

    page = "BT /M 10 Tf 14 TL 72 700 Td " + "".join(f"[{row(cells)}] TJ T* " for cells in PUMPS) + "ET"
    assert texts("a.pdf", drawn_pdf([page])) == ROWS


def test_a_merged_cell_is_in_each_row_that_it_covers(texts):
    page = (
        table(PUMPS[:2], ruled=True) + table([PUMPS[2], ["Curlew", "27"]], top=640) + box(270, 450, 640, 60)
    )
    page += "".join(box(left, left + 100, top, 30) for left in (70, 170) for top in (640, 610))
    assert texts("a.pdf", drawn_pdf([page])) == [*ROWS[:2], "Model: Curlew; Weight (kg): 27; Notes: Loud"]


@pytest.mark.parametrize("y", [715, 560])
def test_a_caption_above_or_below_belongs_to_the_table(read, y):
    caption, drawn = printed("Table 2: Pumps", y=y), table(PUMPS)
    blocks = read("a.pdf", drawn_pdf([caption + drawn if y > 700 else drawn + caption]))
    assert [block.record.table.caption for block in blocks if block.record] == ["Table 2: Pumps"] * 3


@pytest.mark.parametrize("ruled", [False, True])
@pytest.mark.parametrize("repeated", [[], [HEADER]])
@pytest.mark.parametrize("cut", [2, 3])
def test_a_table_continues_over_a_page(read, ruled, repeated, cut):
    pages = [table(PUMPS[:cut], top=150, ruled=ruled), table(repeated + PUMPS[cut:], top=740, ruled=ruled)]
    assert [(block.text, block.record.position, block.page) for block in read("a.pdf", drawn_pdf(pages))] == [
        (text, at, 1 + (at >= cut)) for at, text in enumerate(ROWS, 1)
    ]


def test_a_header_that_tops_every_page_is_not_furniture(texts):
    pages = [table([HEADER], top=760) + table([row, row], top=730, height=14) for row in PUMPS[1:]]
    assert texts("a.pdf", drawn_pdf(pages)) == [row for row in ROWS for _ in range(2)]


def test_columns_drawn_row_by_row_are_read_down(outline):
    left = [
        "The night crew must isolate the belt",
        "before opening any guard, and the",
        "key stays with the shift leader.",
    ]
    right = [
        "Visitors sign the book at the gate and",
        "wear a yellow vest at all times while",
        "they are inside the fence.",
    ]
    page = "".join(
        printed(a, y=700 - 12 * at) + printed(b, x=260, y=700 - 12 * at)
        for at, (a, b) in enumerate(zip(left, right, strict=True))
    )
    assert outline("a.pdf", drawn_pdf([page])) == [("prose", " ".join(left)), ("prose", " ".join(right))]


def test_a_form_has_each_value_beside_its_label(texts):
    def tick(name, x, state):
        return f"/FT/Btn/T({name})/V/{state}/AS/{state}/AP<</N<</Yes 4 0 R/Off 4 0 R>>>>/Rect[{x} 638 {x + 12} 650]"

    page = printed("Borrower: ________", y=700) + printed("Site", y=670)
    page += printed("Nuts", x=90, y=640) + printed("Milk", x=190, y=640) + printed("Reason", y=610)
    fields = (
        "/FT/Tx/T(a)/V(Imre Vasko)/Rect[120 695 300 712]",
        "/FT/Ch/Ff 131072/T(b)/V(n)/Opt[[(s)(South yard)][(n)(North yard)]]/Rect[120 665 300 682]",
        tick("c", 72, "Off"),
        tick("d", 172, "Yes"),
        "/FT/Tx/T(e)/V(Roof survey)/Rect[72 570 300 605]",
        "/FT/Tx/T(f)/TU(Approver)/V(Ana Reis)/Rect[72 400 300 420]",
        "/FT/Tx/T(g)/F 2/V(hidden)/Rect[72 300 300 320]",
    )
    assert texts("a.pdf", drawn_pdf([page], fields=fields)) == [
        "Borrower: Imre Vasko",
        "Site: North yard",
        "☐ Nuts\n☒ Milk",
        "Reason: Roof survey",
        "Approver: Ana Reis",
    ]


@pytest.mark.parametrize("ruled", [False, True])
def test_fields_may_be_the_cells_of_a_table(texts, ruled):
    fields = tuple(
        f"/FT/Tx/T({model}{x})/V({value})/Rect[{x + 1} {681 - 20 * at - 20} {x + 98} {699 - 20 * at - 20}]"
        for at, (model, *values) in enumerate(PUMPS[1:])
        for x, value in zip(EDGES[1:], values, strict=False)
    )
    page = table([HEADER, *(row[:1] for row in PUMPS[1:])], height=20, ruled=ruled)
    assert texts("a.pdf", drawn_pdf([page], fields=fields)) == ROWS


@pytest.mark.parametrize(
    ("first", "is_rest"),
    [
        (["", "", "Refill it."], True),
        (["casing", "", ""], True),
        (["", "90", "Total"], False),
        (["Brakes", "", ""], False),
    ],
)
def test_a_row_that_runs_over_a_page_is_one_row(first, is_rest):
    table, header = OpenTable(Grid([], [], [])), ["Part", "Hours", "Method"]
    table.add(Grid([header, ["Belt", "30", "Check."], ["Gearbox", "60", "Drain it."]], [], []), 1)
    table.add(Grid([header, first], [], []), 2)
    assert len(table.rows) == 4 - is_rest
