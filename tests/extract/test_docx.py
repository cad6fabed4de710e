"""DOCX files, read as they are printed."""

import pytest

from tests.documents import archive

NAMESPACES = 'xmlns="urn:word" xmlns:m="urn:math"'
CLAUSES = (("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("lowerRoman", "%4"))


def package(body, **parts):
    parts["document"] = f"<body>{body}</body>"
    members = {f"word/{name}.xml": f"<root {NAMESPACES}>{xml}</root>" for name, xml in parts.items()}
    links = "".join(f'<Relationship Id="{name}" Target="{name}.xml"/>' for name in parts)
    return archive(members | {"word/_rels/document.xml.rels": f"<all>{links}</all>"})


def run(text, look=""):
    return f"<r><rPr>{look}</rPr><t>{text}</t></r>"


def p(content, style="Normal", about=""):
    return f'<p><pPr><pStyle val="{style}"/>{about}</pPr>{content if "<" in content else run(content)}</p>'


def item(text, level=0, series=1, style="Normal", about=""):
    return p(text, style, f'<numPr><ilvl val="{level}"/><numId val="{series}"/></numPr>{about}')


def numbering(levels=CLAUSES):
    """List 2 goes on from list 1, and list 3 starts again at 7."""
    defined = "".join(
        f'<lvl ilvl="{at}"><start val="1"/><numFmt val="{style}"/><lvlText val="{pattern}"/></lvl>'
        for at, (style, pattern) in enumerate(levels)
    )
    overrides = ("", "", '<lvlOverride ilvl="0"><startOverride val="7"/></lvlOverride>')
    lists = (f'<num numId="{n}"><abstractNumId val="0"/>{xml}</num>' for n, xml in enumerate(overrides, 1))
    return f'<abstractNum abstractNumId="0">{defined}</abstractNum>{"".join(lists)}'


def field(instruction, result="", settings=""):
    start = f'<fldChar fldCharType="begin"><ffData>{settings}</ffData></fldChar>'
    middle = f'<instrText>{instruction}</instrText><fldChar fldCharType="separate"/><t>{result}</t>'
    return f'<r>{start}{middle}<fldChar fldCharType="end"/></r>'


def table(*rows):
    cells = ("".join(cell if "<tc>" in cell else f"<tc>{p(cell)}</tc>" for cell in row) for row in rows)
    return f"<tbl>{''.join(f'<tr>{row}</tr>' for row in cells)}</tbl>"


@pytest.fixture
def word(outline):
    return lambda *body, **parts: outline("a.docx", package("".join(body), **parts))


def test_clauses_begin_with_their_numbers(word):
    assert word(
        item("Delivery", style="Heading1"),
        item("The seller shall deliver on weekdays.", 1, style="Heading2"),
        item("Ending"),
        item("<del><r><delText>Gone.</delText></r></del>", 1, about="<rPr><del/></rPr>"),
        item(run("Struck.", "<strike/>"), 1),
        item("Stock is:", 1),
        item("sold", 2),
        *[item("cheaply", 3)] * 4,
        numbering=numbering(),
    ) == [
        ("heading", "1. Delivery"),
        ("prose", "1.1 The seller shall deliver on weekdays."),
        ("heading", "2. Ending"),
        ("prose", "2.2 Stock is:"),
        ("list", "(a) sold\n  i cheaply\n  ii cheaply\n  iii cheaply\n  iv cheaply"),
    ]


def test_steps_resume_after_a_note_and_restart_on_an_override(word):
    body = (item("Open."), p("It is hot."), item("Clean.", series=2), item("Other.", series=3))
    assert word(*body, numbering=numbering()) == [
        ("list", "1. Open.\n  It is hot.\n2. Clean."),
        ("list", "7. Other."),
    ]


def test_numbers_and_headings_are_inherited_from_styles(read):
    styles = """<style styleId="A"><pPr><outlineLvl val="1"/><numPr><numId val="1"/></numPr></pPr></style>
        <style styleId="B"><basedOn val="A"/></style><style styleId="T"><name val="Title"/></style>"""
    body = p("Rules", "T") + p("Scope", "B") + p("Terms", "B") + item("Annex", series=0, style="B")
    blocks = read("a.docx", package(body, styles=styles, numbering=numbering([("upperRoman", "Part %1")])))
    expected = [("Rules", 1), ("Part I Scope", 3), ("Part II Terms", 3), ("Annex", 3)]
    assert [(block.text, block.level) for block in blocks] == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (run("200 ", "<strike/>") + run("350", '<strike val="0"/>') + run("x", "<vanish/>"), "350"),
        (f"<moveFrom>{run('old')}</moveFrom><ins>{run('new')}</ins>", "new"),
        (
            run("10")
            + run("-", '<vertAlign val="superscript"/>')
            + run("6", '<vertAlign val="superscript"/>'),
            "10⁻⁶",
        ),
        (run("V") + run("max", '<vertAlign val="subscript"/>'), "V_(max)"),
        (run("1") + run("st", '<vertAlign val="superscript"/>'), "1st"),
        (run("5 ") + run("m", '<rFonts ascii="Symbol"/>') + run("g"), "5 μg"),
        ('<sdt><sdtPr><checkbox><checked val="1"/></checkbox></sdtPr></sdt>' + run("Nuts"), "☒ Nuts"),
        (field("FORMCHECKBOX", "", '<checkBox><default val="1"/></checkBox>') + run("Nuts"), "☒ Nuts"),
        (
            field("FORMCHECKBOX", "", '<checkBox><default/><checked val="0"/></checkBox>') + run("Nuts"),
            "☐ Nuts",
        ),
        ('<r><sym font="Wingdings" char="F0A8"/></r>' + run(" Nuts"), "☐ Nuts"),
        (
            field(
                "FORMDROPDOWN",
                "",
                '<ddList><result val="1"/><listEntry val="a"/><listEntry val="b"/></ddList>',
            ),
            "b",
        ),
        (
            run("Name:")
            + f"<sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent>{run('Click')}</sdtContent></sdt>",
            "Name:",
        ),
        (
            "<m:oMath><m:f><m:num><m:t>a+b</m:t></m:num><m:den><m:sSup><m:e><m:t>r</m:t></m:e>"
            "<m:sup><m:t>2</m:t></m:sup></m:sSup></m:den></m:f></m:oMath>",
            "(a+b)/r²",
        ),
    ],
)
def test_what_a_line_shows(word, content, expected):
    assert word(p(content)) == [("prose", expected)]


def test_notes_and_comments_end_their_section(word):
    commented = f'<commentRangeStart id="0"/>{run("June")}<commentRangeEnd id="0"/><commentReference id="0"/>'
    assert word(
        p(run("Opens in ") + commented + '<r><footnoteReference id="5"/></r>'),
        p("Next", "Heading1"),
        footnotes=f'<footnote id="5">{p("If dry.")}</footnote>',
        comments=f'<comment id="0" author="Ann">{p("Too soon.")}</comment>',
    ) == [
        ("prose", "Opens in June[1]"),
        ("prose", "Comment by Ann on “June”: Too soon."),
        ("prose", "[1] If dry."),
        ("heading", "Next"),
    ]


def test_margins_are_read_once_without_page_numbers(word):
    section = '<sectPr><headerReference id="h1"/><headerReference id="h2"/><footerReference id="f"/></sectPr>'
    pages = p(run("Page ") + field("PAGE", "1") + run(" of ") + field("NUMPAGES", "9"))
    assert word(p("Body."), section, h1=p("QP-1, revision F"), h2=p("QP-1, revision F"), f=pages) == [
        ("prose", "Body."),
        ("heading", "Page header"),
        ("prose", "QP-1, revision F"),
    ]


def test_a_text_box_is_read_once_and_the_contents_not_at_all(word):
    box = f"<txbxContent>{p('Boxed.')}</txbxContent>"
    drawing = f"<r><AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback></AlternateContent></r>"
    linked = p('<hyperlink anchor="_Toc1"><r><t>Care</t><tab/><t>3</t></r></hyperlink>')
    assert word(p("Contents"), p("Use 2", "TOC1"), linked, p(drawing)) == [("prose", "Boxed.")]
    assert word(p("Use 2", "TOC1"), p("Rent is due monthly.", "TOC1")) == [("prose", "Rent is due monthly.")]


def test_a_table_of_labels_and_values_is_read_as_pairs(texts):
    body = table(("Project", "Sea wall"), ("Manager", "Ann Lee"), ("Status", "Approved"))
    assert texts("a.docx", package(body)) == ["Project: Sea wall; Manager: Ann Lee; Status: Approved"]


def test_merged_cells_and_a_caption(read):
    merged = "<tc><tcPr>{}</tcPr>{}</tc>".format
    body = p("Table 1: Rooms") + table(
        ("Floor", "Room", "Seats"),
        (merged('<vMerge val="restart"/>', p("First")), "Oak", "8"),
        (merged("<vMerge/>", ""), "Elm", "12"),
        (merged('<gridSpan val="2"/>', p("Hall")), "90"),
    )
    records = [block.record for block in read("a.docx", package(body))]
    assert records[0].table.caption == "Table 1: Rooms"
    assert [[cell.text for cell in record.cells] for record in records[:2]] == [
        ["First", "Oak", "8"],
        ["First", "Elm", "12"],
    ]
    assert records[2].cells[2].text == "90"


def test_bold_lines_are_headings_only_without_styles(word):
    body = [p(run("Parking", "<b/>")), p("Use the yard."), p(run("Fee: 5 a day", "<b/>")), p("Pay ahead.")]
    assert [kind for kind, _ in word(*body)] == ["heading", "prose", "prose", "prose"]
    assert word(p("Site", "Heading1"), *body)[1] == ("prose", "Parking")


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ("2031-03-04T05:06:07Z", [("modified", "2031-03-04T05:06:07+00:00")]),
        ("2013-12-23T23:15:00Z", []),
        ("", []),
    ],
)
def test_the_date_in_the_properties(outline, stated, expected):
    core = f"<all><modified>{stated}</modified></all>"
    assert outline("a.docx", archive({"word/document.xml": "<a/>", "docProps/core.xml": core})) == expected
