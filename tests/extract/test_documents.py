"""Formats made of prose: HTML, Office, OpenDocument, EPUB, RTF, mail and notebooks."""

import io
import json
from email.message import EmailMessage

import pptx
import pytest

from tests import documents
from tests.documents import word_paragraph


def test_html_structure_without_navigation_or_scripts(outline):
    page = """<!doctype html><title>Site</title><nav role=navigation><button>Home</button></nav>
        <script>track()</script><!-- remark --><h1>git <i>log</i><a class=headerlink>¶</a></h1>
        Loose <b>te</b>xt &amp;
        more<br>below<dl><dt>--all<dd><p>Every ref.</dl><pre>a
  b</pre><ol start=3><li>Open<ul><li>gently</ul><li><p>Run<pre>ls</pre></ol>
        <div class=note><h3>Note</h3></div><footer>Copyright</footer>"""
    assert outline("a.html", page) == [
        ("heading", "git log"),
        ("prose", "Loose text & more\nbelow"),
        ("term", "--all"),
        ("prose", "Every ref."),
        ("code", "a\n  b"),
        ("list", "3. Open\n  - gently\n4. Run\n  ls"),
        ("prose", "Note"),
    ]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            "<tr><th rowspan=2>Part<th colspan=2>Size<tr><th>min<th>max"
            "<tr><td rowspan=2>bolt<td>1<td>2<tr><td>3<td>4",
            ["Part: bolt; Size min: 1; Size max: 2", "Part: bolt; Size min: 3; Size max: 4"],
        ),
        ("<tr><th>Founded<td>1975<tr><th>Staff<td>12", ["Founded: 1975; Staff: 12"]),
        ("<tr><td>Menu<td><h2>Layout</h2>Words<tr><td>a<td>b", ["Menu", "Layout", "Words", "a", "b"]),
    ],
)
def test_html_tables(texts, rows, expected):
    assert texts("a.html", f"<table>{rows}</table>") == expected


def test_html_falls_back_on_its_title_and_honours_its_charset(outline):
    page = "<meta charset=iso-8859-2><title>Menu</title><p>č"
    assert outline("a.html", page.encode("iso8859-2")) == [("heading", "Menu"), ("prose", "č")]


def test_html_that_never_closes_its_tags(texts):
    assert texts("a.html", "<div><font>word " * 600)[-1] == "word"


def test_docx_headings_tables_and_footnotes(outline):
    rows = [("Part", "Use"), ("bolt", "doors")]
    table = "".join(
        f"<w:tr>{''.join(f'<w:tc>{word_paragraph(c)}</w:tc>' for c in row)}</w:tr>" for row in rows
    )
    cited = '<w:p><w:r><w:t>Tight.</w:t><w:footnoteReference w:id="1"/></w:r></w:p>'
    note = f'<w:footnote w:id="1">{word_paragraph("Not too tight.")}</w:footnote>'
    package = documents.word_package(
        f"{word_paragraph('Parts', 'Heading1')}<w:tbl>{table}</w:tbl>{cited}", note
    )
    assert outline("a.docx", package) == [
        ("heading", "Parts"),
        ("row", "Part: bolt; Use: doors"),
        ("prose", "Tight.[1]"),
        ("list", "1. Not too tight."),
    ]


def test_pptx_slides_groups_tables_and_notes(read):
    deck, out = pptx.Presentation(), io.BytesIO()
    first, second = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (1, 6))
    first.shapes.title.text, first.placeholders[1].text = "Plan", "Dig\nPlant"
    first.notes_slide.notes_text_frame.text = "Speak slowly."
    second.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    table = second.shapes.add_table(2, 1, 0, 0, 9, 9).table
    table.cell(0, 0).text, table.cell(1, 0).text = "Crop", "leeks"
    deck.save(out)
    assert [(block.kind, block.text, block.page) for block in read("a.pptx", out.getvalue())] == [
        ("heading", "Plan", 1),
        ("list", "- Dig\n- Plant", 1),
        ("prose", "Speak slowly.", 1),
        ("heading", "Slide 2", 2),
        ("prose", "Grouped", 2),
        ("row", "Crop: leeks", 2),
    ]


def test_odt(read):
    note = "<text:note><text:note-body><text:p>Aside</text:p></text:note-body></text:note>"
    body = f"""<text:tracked-changes><text:p>Deleted</text:p></text:tracked-changes>
        <text:h text:outline-level="2">Care</text:h><text:p>Oil<text:s/>it{note} &lt;weekly&gt;.</text:p>
        <text:list><text:list-item><text:p>Chain</text:p></text:list-item></text:list>"""
    blocks = read("a.odt", documents.opendocument("text", body))
    assert [(b.text, b.level) for b in blocks] == [
        ("Care", 2),
        ("Oil it <weekly>.", 0),
        ("- Chain", 0),
        ("Aside", 0),
    ]


def test_odp(read):
    slide = '<draw:page><draw:frame presentation:class="title"><text:p>{}</text:p></draw:frame></draw:page>'
    blocks = read("a.odp", documents.opendocument("presentation", slide.format("One") + slide.format("Two")))
    assert [(block.title, block.page) for block in blocks] == [("One", 1), ("Two", 2)]


def test_epub_follows_its_spine(texts):
    assert texts("a.epub", documents.epub(["<h1>One</h1>", "<p>Two</p>"])) == ["One", "Two"]


def test_rtf(texts):
    table = r"\trowd Part\cell Use\cell\row\trowd bolt\cell doors\cell\row"
    assert texts("a.doc", rf"{{\rtf1\ansi caf\'e9 \u-10179?\u-8704?\par {table}}}") == [
        "café 😀",
        "Part: bolt; Use: doors",
    ]


def mail(subject, plain=None, html=None, charset="utf-8"):
    message = EmailMessage()
    message["Subject"], message["From"] = subject, "Zoë <zoe@example.org>"
    if plain is not None:
        message.set_content(plain, charset=charset)
    if html is not None:
        message.add_alternative(html, subtype="html")
    return message


def test_mail_has_its_plain_part_and_every_readable_attachment(read):
    message = mail("Café", "Plain words", "<p>Rich words")
    for name, content in [
        ("locked.pdf", documents.pdf(["x"], locked=True)),
        ("plan.bin", documents.docx(["Dig here"])),
    ]:
        message.add_attachment(content, "application", "octet-stream", filename=name)
    message.add_attachment(mail("Earlier", "Quoted"))
    blocks = read("a.eml", message.as_bytes())
    sender = "From: Zoë <zoe@example.org>"
    expected = [
        "Café",
        sender,
        "Plain words",
        "locked.pdf",
        "plan.bin",
        "Dig here",
        "Earlier",
        sender,
        "Quoted",
    ]
    assert [block.text for block in blocks] == expected
    assert [block.level for block in blocks if block.level] == [1, 2, 2, 2]
    assert not any(block.lines for block in blocks)


@pytest.mark.parametrize("plain", [None, " "])
def test_mail_without_plain_words_has_its_html(texts, plain):
    assert texts("a.eml", mail("Hi", plain, "<p>Rich words").as_bytes())[2:] == ["Rich words"]


@pytest.mark.parametrize(("charset", "text"), [("iso-2022-jp", "日本語"), ("iso-8859-2", "č")])
def test_mail_honours_its_charset(texts, charset, text):
    assert texts("a.eml", mail("Hi", text, charset=charset).as_bytes())[2:] == [text]


def test_notebook(outline):
    outputs = [{"text": ["42\n"]}, {"data": {"image/png": "AAAA", "text/plain": ["<Figure>"]}}]
    cells = [
        {"cell_type": "markdown", "source": ["# Study\n", "Words."]},
        {"cell_type": "code", "source": "# comment\n\nprint(42)", "outputs": outputs},
    ]
    assert outline("a.ipynb", json.dumps({"cells": cells})) == [
        ("heading", "Study"),
        ("prose", "Words."),
        ("code", "# comment\n\nprint(42)"),
        ("code", "42"),
    ]
