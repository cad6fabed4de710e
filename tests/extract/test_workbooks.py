"""Spreadsheets and slides, read as they are displayed."""

import io
from datetime import datetime

import pptx
import pytest
import xlsxwriter
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml.ns import qn

from ragctl.contract.blocks import Cell
from ragctl.extract.workbooks.number_format import displayed
from tests import documents


@pytest.mark.parametrize(
    ("number", "code", "text", "value"),
    [
        (0.075, "0.0%", "7.5%", 7.5),
        (2134, "00000", "02134", None),
        (1234.5, "$#,##0.00", "$1,234.50", 1234.5),
        (2.675, "0.00", "2.68", 2.675),
        (-1234.5, "#,##0.00\\ [$€-407]", "-1,234.50 €", -1234.5),
        (-5, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)', "$(5)", -5),
        (0, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)', "$-", 0),
        (-5, "0;[Red]0", "-5", -5),
        (-0.001, "0.0", "0.0", -0.001),
        (16, '0 "bar"', "16 bar", 16),
        (16, 'General" m"', "16 m", 16),
        (1250000, '0.0,,"M"', "1.3M", 1.25e6),
        (12345, "0.00E+00", "1.23E+04", 12345),
        (1.5, "# ?/?", "1 1/2", 1.5),
        (0.375, "# ?/16", "6/16", 0.375),
        (6175550123, "[<=9999999]###-####;(###) ###-####", "(617) 555-0123", None),
        (12345678, "000-00-0000", "012-34-5678", None),
        (45413, "d/m/yy", "2024-05-01", "2024-05-01"),
        (45413, "[$-409]mmm\\-yy;@", "2024-05", "2024-05-01"),
        (45413.5, "m/d/yy h:mm AM/PM", "2024-05-01 12:00", "2024-05-01T12:00:00"),
        (0.395833333, "h:mm", "09:30", None),
        (1.5, "[h]:mm", "36:00", None),
        (1e20, "d/m/yy", "1e+20", 1e20),
    ],
)
def test_number_formats(number, code, text, value):
    cell = displayed(number, code)
    assert (cell, cell.value) == (text, value)


def workbook(fill, **options):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, options) as book:
        book.set_properties({"created": datetime(2021, 3, 4)})
        fill(book.add_worksheet("Shed"), book.add_format)
    return out.getvalue()


@pytest.mark.parametrize("options", [{}, {"date_1904": True}, {"constant_memory": True}])
def test_xlsx_cells_are_read_as_displayed(read, options):
    def fill(sheet, style):
        sheet.write_row("B3", ["Supplier", "Discount", "Zip", "Ratio", "Due"])
        raised, struck = style({"font_script": 1}), style({"font_strikeout": True})
        sheet.write_rich_string("B4", struck, "Old ", "Acme", raised, "2")
        for column, value, code in [
            (2, 0.15, 9),
            (3, 2134, "00000"),
            (4, 1.234, "General"),
            (5, datetime(2024, 5, 1), 14),
        ]:
            sheet.write(3, column, value, style({"num_format": code}))

    saved, _, row = read("a.xlsx", workbook(fill, **options))
    assert (saved.kind, saved.text[:10]) == ("modified", "2021-03-04")
    assert row.text == "Supplier: Acme²; Discount: 15%; Zip: 02134; Ratio: 1.234; Due: 2024-05-01"
    assert [cell.value for cell in row.record.cells] == [None, 15, None, 1.234, "2024-05-01"]
    assert (row.record.rows, row.record.table.sheet) == ((4, 4), "Shed")


def test_xlsx_merged_cells_and_a_stray_far_one(read):
    def fill(sheet, _):
        for cells, text in [("A1:D1", "Rooms"), ("A2:A3", "Site"), ("B2:B3", "Room"), ("C2:D2", "Seats")]:
            sheet.merge_range(cells, text)
        sheet.merge_range("A4:A5", "Foundry")
        sheet.write_row("C3", ["Fixed", "Spare"])
        sheet.write_row("B4", ["Amber", 12, 1])
        sheet.write_row("B5", ["Indigo", 8, 2])
        sheet.write("XFD1048576", "x")

    _, _, _, indigo, stray = read("a.xlsx", workbook(fill))
    assert indigo.text == "Site: Foundry; Room: Indigo; Seats Fixed: 8; Seats Spare: 2"
    assert indigo.record.table.caption == "Rooms"
    assert (stray.kind, stray.text) == ("prose", "x")


def test_ods_cells_have_their_text_and_their_stored_value(read):
    def cell(text, attributes=""):
        return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("Site") + cell("Rent") + cell("Due"),
        cell("Foundry", 'table:number-rows-spanned="2"') + cell("5%", 'office:value="0.05"'),
        "<table:covered-table-cell/>"
        + cell("1.234 €", 'office:value="1234.4"')
        + cell("01/02/24", 'office:date-value="2024-02-01"')
        + '<table:table-cell table:number-columns-repeated="16000"/>',
    ]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    body += '<table:table-row table:number-rows-repeated="1000000"><table:table-cell/></table:table-row>'
    last = read("a.ods", documents.opendocument("spreadsheet", f"<table:table>{body}</table:table>"))[-1]
    assert last.record.cells == (Cell("Foundry"), Cell("1.234 €", 1234.4), Cell("2024-02-01", "2024-02-01"))


def slide(fill):
    deck, out = pptx.Presentation(), io.BytesIO()
    deck.core_properties.modified = datetime(2022, 6, 7)
    fill(deck.slides.add_slide(deck.slide_layouts[6]).shapes)
    deck.save(out)
    return out.getvalue()


def test_charts_are_tables(read):
    def fill(shapes):
        bars, dots = CategoryChartData(number_format="#,##0"), XyChartData()
        bars.categories = ["Uplands", "Lowlands"]
        bars.add_series("2023", [None, 1460])
        bars.add_series("2024", [900, 1500])
        shapes.add_chart(
            XL_CHART_TYPE.BAR_CLUSTERED, 0, 0, 9, 9, bars
        ).chart.chart_title.text_frame.text = "Orders"
        dots.add_series("Head").add_data_point(2, 8.5)
        chart = shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, 0, 0, 9, 9, dots).chart
        chart.category_axis.axis_title.text_frame.text = "Flow"

    saved, _, *rows = read("a.pptx", slide(fill))
    assert (saved.kind, saved.text[:10]) == ("modified", "2022-06-07")
    assert [(row.record.table.caption, row.text) for row in rows] == [
        ("Orders", "Category: Uplands; 2024: 900"),
        ("Orders", "Category: Lowlands; 2023: 1,460; 2024: 1,500"),
        ("", "Flow: 2; Head: 8.5"),
    ]


def test_slides_keep_merges_and_superscripts_and_drop_what_is_struck_out(texts):
    def fill(shapes):
        table = shapes.add_table(3, 2, 0, 0, 9, 9).table
        table.cell(1, 0).merge(table.cell(2, 0))
        for at, text in {
            (0, 0): "Site",
            (0, 1): "Room",
            (1, 0): "Mill",
            (1, 1): "Teal",
            (2, 1): "Jade",
        }.items():
            table.cell(*at).text = text
        paragraph = shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]
        for text, style in [("500 ", {"strike": "sngStrike"}), ("10", {}), ("6", {"baseline": "30000"})]:
            run = paragraph.add_run()
            run.text = text
            run.font._element.attrib.update(style)

    assert texts("a.pptx", slide(fill))[2:] == ["Site: Mill; Room: Teal", "Site: Mill; Room: Jade", "10⁶"]


def test_a_text_box_keeps_its_numbered_list(outline):
    def fill(shapes):
        frame = shapes.add_textbox(0, 0, 9, 9).text_frame
        frame.text = "To start:\nPrime\nSwitch on"
        for paragraph in frame.paragraphs[1:]:
            properties = paragraph._p.get_or_add_pPr()
            properties.append(properties.makeelement(qn("a:buAutoNum"), type="arabicPeriod"))

    assert outline("a.pptx", slide(fill))[2:] == [("prose", "To start:"), ("list", "1. Prime\n2. Switch on")]
