"""Formats made of prose: HTML, Office, OpenDocument, EPUB, RTF, mail and notebooks."""

import io
import json

import pptx
import pytest

from tests import documents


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


def test_epub_follows_its_spine(texts):
    assert texts("a.epub", documents.epub(["<h1>One</h1>", "<p>Two</p>"])) == ["One", "Two"]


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
