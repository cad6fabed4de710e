"""PDF, scans and images."""

import sys
from importlib.util import find_spec

import pytest

from ragctl.contract.blocks import Block, Kind
from ragctl.contract.errors import RefusedError
from ragctl.extract import require_ocr
from tests.documents import drawn_pdf, pdf, picture, printed


def undated(blocks):
    return [block for block in blocks if block.kind is not Kind.MODIFIED]


def test_pages_are_cited_and_blank_ones_are_not_scans(read):
    blocks = read("GUIDE.PDF", pdf(["£5 café", "", "Third"]))
    assert [(block.text, block.page, block.lines) for block in blocks] == [
        ("£5 café", 1, None),
        ("Third", 3, None),
    ]


def test_lines_become_paragraphs_with_hyphens_mended(texts):
    page = "A well-known valve needs mainte-\nnance, as is well-\nknown in Baden-\nWürttemberg.\n\nNext."
    assert texts("a.pdf", pdf([page])) == [
        "A well-known valve needs maintenance, as is well-known in Baden-Württemberg.",
        "Next.",
    ]


def test_ligatures_are_spelled_out(texts):
    font = "<</Type/Font/Subtype/Type1/BaseFont/Times-Roman/Encoding<</Differences[35/fi]>>>>"
    assert texts("a.pdf", drawn_pdf([printed("a #ne day")], font=font)) == ["a fine day"]


def test_headings_lists_and_columns(outline):
    page = printed("Pumps", size=20) + printed(
        "The left column runs down and\nthen it carries on at the top of", y=700
    )
    page += printed("the right one, where it stops:\n1. Open the lid\n2. Lift the pump", x=320, y=700)
    assert outline("a.pdf", drawn_pdf([page])) == [
        ("heading", "Pumps"),
        (
            "prose",
            "The left column runs down and then it carries on at the top of the right one, where it stops:",
        ),
        ("list", "1. Open the lid\n2. Lift the pump"),
    ]


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("turn", ["1 0 0 1 0 0", "0 1 -1 0 612 0", "-1 0 0 -1 612 792", "0 -1 1 0 0 792"])
def test_turned_pages_read_like_upright_ones(texts, rotate, turn):
    lines = "Wait until the gauge\nhas fallen to zero and\nthen lift the cover."
    page = f"{turn} cm {printed(lines, y=500)}"
    assert texts("a.pdf", drawn_pdf([page], rotate=rotate)) == [lines.replace("\n", " ")]


@pytest.mark.parametrize(
    ("before", "script", "rise", "after", "expected"),
    [
        ("Rated for 10", "6", 4, " cycles", "Rated for 10⁶ cycles"),
        ("Pure H", "2", -2, "O only", "Pure H₂O only"),
        ("It grows as e", "x", 4, " does", "It grows as e^(x) does"),
        ("It weighs 40 kg.", "2", 4, " Lift it", "It weighs 40 kg.[2] Lift it"),
        ("On the 4", "th", 4, " day", "On the 4th day"),
    ],
)
def test_superscripts_and_subscripts(texts, before, script, rise, after, expected):
    page = (
        f"BT /F 10 Tf 72 700 Td ({before}) Tj /F 7 Tf {rise} Ts ({script}) Tj /F 10 Tf 0 Ts ({after}) Tj ET"
    )
    assert texts("a.pdf", drawn_pdf([page])) == [expected]


def test_a_gap_made_by_spreading_two_letters_is_a_space(texts):
    page = "BT /F 10 Tf 72 700 Td 3 Tc (Ac) Tj 0 Tc 14.7 0 Td (hild is made) Tj ET"
    assert texts("a.pdf", drawn_pdf([page])) == ["A child is made"]


@pytest.mark.parametrize("lam_alef", ["06440627", "FEFB"])
def test_arabic_ligatures_are_spelled_in_order(texts, lam_alef):
    letters = f"3 beginbfchar <61> <FEE1> <62> <{lam_alef}> <63> <FEB3> endbfchar"
    cmap = f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange {letters} endcmap"
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 4 0 R>>"
    assert texts("a.pdf", drawn_pdf([printed("abc")], font=font, stream=cmap)) == ["سلام"]


@pytest.mark.parametrize(
    ("properties", "dates"),
    [
        ("/CreationDate(D:20200101)/ModDate(D:20310314120000+01'00')", ["2031-03-14"]),
        ("/CreationDate(D:20200101)/ModDate(D:00000000)", ["2020-01-01"]),
        ("/ModDate(last week)", []),
    ],
)
def test_the_date_in_the_properties(read, properties, dates):
    blocks = read("a.pdf", drawn_pdf([printed("Words")], properties=properties))
    assert [block.text for block in blocks if block.kind is Kind.MODIFIED] == dates


def test_vertical_japanese_reads_from_the_right(texts):
    glyphs = "/Subtype/CIDFontType0/BaseFont/Ryumin/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)>>"
    font = f"<</Type/Font/Subtype/Type0/Encoding/UniJIS-UCS2-V/DescendantFonts[<<{glyphs}>>]>>"
    columns = [(500, "これはたてにかいた"), (485, "にほんごのぶんです")]
    page = "".join(f"BT /F 10 Tf {x} 700 Td <{text.encode('utf-16-be').hex()}> Tj ET " for x, text in columns)
    assert texts("a.pdf", drawn_pdf([page], font=font)) == ["これはたてにかいたにほんごのぶんです"]


def test_3000_pages_are_read_to_the_last_word(read):
    blocks = read("a.pdf", pdf([f"Page number {number}." for number in range(1, 3001)]))
    assert [(block.page, block.text) for block in blocks] == [
        (n, f"Page number {n}.") for n in range(1, 3001)
    ]


@pytest.mark.parametrize("form", ["PDF", "PNG", "JPEG", "TIFF", "WEBP", "BMP"])
def test_without_ocr_a_picture_is_a_scan(read, form):
    assert undated(read("scan", picture("Invoice", form))) == [Block(Kind.SCAN, "", page=1)]


@pytest.mark.skipif(find_spec("rapidocr") is None, reason="needs the ocr extra")
@pytest.mark.parametrize("form", ["PDF", "PNG"])
def test_ocr_reads_a_picture(read, form):
    assert undated(read("scan", picture("The boiler is in the attic", form), ocr=True)) == [
        Block(Kind.PROSE, "The boiler is in the attic", page=1)
    ]


def test_ocr_without_its_extra_names_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    with pytest.raises(RefusedError, match=r"\[ocr\]"):
        require_ocr()


@pytest.mark.parametrize(
    ("paper", "inked_rows", "is_scan"), [("ff", 6, True), ("ff", 0, False), ("60", 6, False)]
)
def test_a_stamp_does_not_hide_a_scan_and_a_backdrop_is_none(read, paper, inked_rows, is_scan):
    pixels = "".join(
        ("00" if row % 4 == 0 and 10 < row <= 10 + 4 * inked_rows else paper) * 4 for row in range(80)
    )
    image = f"q 612 0 0 792 0 0 cm BI /W 4 /H 80 /BPC 8 /CS /G /F /AHx ID {pixels}> EI Q "
    stamp = printed(
        "Signed with a digital seal on 3 May.\nEnvelope 7C41E0B2-55AD-4F19-9B60-2D83A7F1C5E4", y=300
    )
    assert any(block.kind is Kind.SCAN for block in read("a.pdf", drawn_pdf([image + stamp]))) == is_scan
