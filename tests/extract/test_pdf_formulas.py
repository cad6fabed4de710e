"""Formulas that a PDF sets in two dimensions. The font is Courier, so each character is 6 points wide."""

import pytest

from ragctl.extract.pdf.spelling import plain
from tests.documents import drawn_pdf, printed

LINE = 700


def typed(text, x, rise=0.0, size=10):
    return printed(text, x=x, y=LINE + rise, size=size, font="M")


def bar(left, right, rise=2.5):
    return f"0.4 w {left} {LINE + rise} m {right} {LINE + rise} l S "


def fraction(over, under, left):
    width = 6 * max(len(over), len(under))
    parts = [typed(part, left + (width - 6 * len(part)) / 2, rise) for part, rise in ((over, 7), (under, -7))]
    return parts[0] + bar(left, left + width) + parts[1]


def with_tex_font(page, name, place):
    """As old PDFs have it: the one glyph of font F, a box, has a name that only TeX knows."""
    shape = "600 0 0 -50 600 550 d1 0 -50 600 600 re f"
    font = (
        f"<</Type/Font/Subtype/Type3/BaseFont/ABCDEF+{name}/FontMatrix[.001 0 0 .001 0 0]/FontBBox[0 0 0 0]"
        f"/Encoding<</Differences[{ord(place)}/onlytexknows]>>/CharProcs<</onlytexknows 4 0 R>>"
        f"/FirstChar {ord(place)}/LastChar {ord(place)}/Widths[600]>>"
    )
    return drawn_pdf([page], font=font, stream=shape)


@pytest.mark.parametrize(
    ("over", "under", "expected"),
    [("a + b", "12", "(a + b)/12"), ("1", "2n", "1/(2n)"), ("cost", "hours", "cost/hours")],
)
def test_a_fraction_keeps_its_bar_and_its_grouping(texts, over, under, expected):
    page = typed("Q =", 72) + fraction(over, under, 96) + typed("+ 5", 99 + 6 * max(len(over), len(under)))
    assert texts("a.pdf", drawn_pdf([page])) == [f"Q = {expected} + 5"]


@pytest.mark.parametrize("turn", ["0 1 -1 0 800 0", "-1 0 0 -1 612 792"])
def test_a_fraction_on_a_turned_page(texts, turn):
    page = f"{turn} cm " + typed("Q =", 72) + fraction("a + b", "12", 96)
    assert texts("a.pdf", drawn_pdf([page])) == ["Q = (a + b)/12"]


def test_a_fraction_on_a_line_of_its_own(texts):
    assert texts("a.pdf", drawn_pdf([fraction("a + b", "c", 200)])) == ["(a + b)/c"]


def test_a_whole_number_stays_apart_from_its_fraction(texts):
    half = typed("1", 122, 4, size=7) + bar(122, 126.2) + typed("2", 122, -3.5, size=7)
    page = typed("A bolt 1", 72) + half + typed("inches long", 132)
    assert texts("a.pdf", drawn_pdf([page])) == ["A bolt 1 1/2 inches long"]


@pytest.mark.parametrize(
    "page",
    [
        typed("AGREEMENT", 200) + bar(200, 254, -1.2) + typed("between", 206, -12),
        typed("Rent", 72) + typed("200", 102) + bar(102, 120, -3) + typed("300", 102, -13),
        typed("By:", 72) + typed("A. Name", 129, 2) + bar(96, 204, -1) + typed("Director", 126, -12),
    ],
    ids=["underlined title", "total", "signature"],
)
def test_other_rules_make_no_fraction(texts, page):
    assert "/" not in "".join(texts("a.pdf", drawn_pdf([page])))


def test_a_root_shows_how_far_it_reaches(texts):
    radical = printed("p", x=96, y=LINE)
    page = typed("c =", 72) + radical + bar(102, 132, 8) + typed("x + 1", 102) + typed("- 2", 138)
    assert texts("a.pdf", with_tex_font(page, "CMEX10", "p")) == ["c = √(x + 1) - 2"]


def test_a_sum_keeps_its_limits(texts):
    upper, lower = typed("9", 99, 13, size=7), typed("i=1", 95, -11, size=7)
    page = typed("S =", 72) + upper + printed("X", x=98, y=LINE) + lower + typed("2i", 112)
    assert texts("a.pdf", with_tex_font(page, "CMEX10", "X")) == ["S = ∑_(i=1)⁹ 2i"]


@pytest.mark.parametrize(("place", "after", "expected"), [("6", "= b", "a ≠ b"), ("4", "b", "a △b")])
def test_a_sign_that_its_font_does_not_name_is_no_digit(texts, place, after, expected):
    page = typed("a", 72) + printed(place, x=84, y=LINE) + typed(after, 90)
    assert texts("a.pdf", with_tex_font(page, "CMSY10", place)) == [expected]


@pytest.mark.parametrize(
    ("drawn", "expected"), [("a \u0338= b", "a ≠ b"), ("x /∈ A", "x ∉ A"), ("\U0001d444 = 2", "Q = 2")]
)
def test_signs_are_spelled_as_they_are_typed(drawn, expected):
    assert plain(drawn) == expected
