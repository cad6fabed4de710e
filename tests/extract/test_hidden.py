"""Hidden rows and sheets, formulas and merged amounts, in the formats other than XLSX."""

import io
import struct

import pptx
import pytest

from tests import documents

ROWS = [["Item", "Amount"], ["Tea", "4"], ["Old", "9"], ["Bun", "3"]]


def roles(blocks):
    return [block.record.role for block in blocks if block.record]


def ods(*, hidden_row=None, visibility="collapse", style=""):
    def row(at, name, amount, formula=""):
        hidden = f'table:visibility="{visibility}"' * (at == hidden_row)
        value = f'office:value="{amount}"' * amount.isdigit() + f' table:formula="{formula}"' * bool(formula)
        cells = "".join(
            f"<table:table-cell {a}><text:p>{t}</text:p></table:table-cell>"
            for a, t in (("", name), (value, amount))
        )
        return f"<table:table-row {hidden}>{cells}</table:table-row>"

    rows = [*ROWS, ["Double", "6", "of:=[.B4]*2"], ["Least", "3", "of:=MIN([.B2:.B5])"]]
    hiding = (
        '<style:style xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0" style:name="gone">'
        '<style:table-properties table:display="false"/></style:style>'
    )
    body = "".join(row(at, *cells) for at, cells in enumerate(rows))
    return documents.opendocument(
        "spreadsheet", f'{hiding}<table:table table:style-name="{style}">{body}</table:table>'
    )


@pytest.mark.parametrize("visibility", ["collapse", "filter"])
def test_ods_rows_that_are_hidden_or_sum_up(read, visibility):
    assert roles(read("a.ods", ods(hidden_row=2, visibility=visibility))) == ["", "hidden", "", "", "summary"]


def test_xls_rows_that_are_hidden(read):
    assert roles(read("a.xls", documents.xls("May", ROWS, hidden_row=2))) == ["", "hidden", ""]


def xlsb(is_hidden=False, rows=ROWS, merges=(), hidden_row=None):
    def record(kind, body=b""):
        return (
            (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7]))
            + bytes([len(body)])
            + body
        )

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def between(begin, end, *records):
        return record(begin) + b"".join(records) + record(end)

    tab = record(0x9C, struct.pack("<2I", is_hidden, 1) + wide("rId1") + wide("May"))
    book = between(0x83, 0x84, between(0x8F, 0x90, tab), record(0x9D, bytes(26)))
    cells = b"".join(
        record(0, struct.pack("<I7xB13x", top, 0x10 * (top == hidden_row)))
        + b"".join(record(6, struct.pack("<I4x", left) + wide(cell)) for left, cell in enumerate(row))
        for top, row in enumerate(rows)
    )
    merged = between(0xB1, 0xB2, *(record(0xB0, struct.pack("<4I", *merge)) for merge in merges))
    size = record(0x94, struct.pack("<4I", 0, 3, 0, 1))
    sheet = between(0x81, 0x82, size, between(0x91, 0x92, cells), merged)
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="rId1" Type="{}" Target="{}"/></Relationships>'.format
    return documents.archive(
        {
            "_rels/.rels": link(f"{kinds}/officeDocument", "xl/workbook.bin"),
            "xl/workbook.bin": book,
            "xl/_rels/workbook.bin.rels": link(f"{kinds}/worksheet", "worksheets/sheet1.bin"),
            "xl/worksheets/sheet1.bin": sheet,
        }
    )


@pytest.mark.parametrize("is_hidden", [False, True])
@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.ods", lambda is_hidden: ods(style="gone" * is_hidden)),
        ("a.xls", lambda is_hidden: documents.xls("May", ROWS, is_hidden=is_hidden)),
        ("a.xlsb", xlsb),
    ],
)
def test_a_hidden_sheet_has_only_hidden_rows(read, name, make, is_hidden):
    assert roles(read(name, make(is_hidden)))[:3] == ["hidden" * is_hidden] * 3


def test_a_hidden_row_of_xlsb(read):
    assert roles(read("a.xlsb", xlsb(hidden_row=2))) == ["", "hidden", ""]


def merged_in_word():
    def cell(text, merge=""):
        return f"<w:tc><w:tcPr>{merge}</w:tcPr>{documents.word_paragraph(text)}</w:tc>"

    amounts = [cell("Amount"), cell("4"), cell("9", '<w:vMerge w:val="restart"/>'), cell("", "<w:vMerge/>")]
    rows = "".join(
        f"<w:tr>{cell(name)}{amount}</w:tr>" for (name, _), amount in zip(ROWS, amounts, strict=True)
    )
    return documents.word_package(f"<w:tbl>{rows}</w:tbl>")


def merged_on_a_slide():
    deck, out = pptx.Presentation(), io.BytesIO()
    table = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_table(4, 2, 0, 0, 9, 9).table
    for top, (name, amount) in enumerate(ROWS):
        table.cell(top, 0).text, table.cell(top, 1).text = name, amount * (top < 3)
    table.cell(2, 1).merge(table.cell(3, 1))
    deck.save(out)
    return out.getvalue()


def merged_in_xlsb():
    return xlsb(rows=[*ROWS[:3], ["Bun"]], merges=[(2, 3, 1, 1)])


@pytest.mark.parametrize(
    ("name", "make"), [("a.docx", merged_in_word), ("a.pptx", merged_on_a_slide), ("a.xlsb", merged_in_xlsb)]
)
def test_an_amount_that_is_merged_down_belongs_to_its_first_row(read, name, make):
    records = [block.record for block in read(name, make()) if block.record]
    assert [(record.cells[1].value, record.inherited) for record in records] == [(4, ()), (9, ()), (9, (1,))]
