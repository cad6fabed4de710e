"""HTML: terms, tables, inline meaning and dates."""

import pytest

from tests.extract.outlines import sketch


def test_definition_lists_nest_and_share_descriptions(read):
    page = """<dl><dt>-m <dt>--mode <dd><p>One of:<dl><dt>slow<dd>Half.</dl></dd>
        <div><dt>-q<dd>Quiet.</div></dl><dl><dd>Only indented.</dl>"""
    blocks = read("a.html", page)
    assert sketch(blocks) == [
        "term -m\n--mode",
        "  prose One of:",
        "  term slow",
        "    prose Half.",
        "term -q",
        "  prose Quiet.",
        "prose Only indented.",
    ]
    assert blocks[0].title == "-m, --mode"


@pytest.mark.parametrize("name", ["a.html", "a.md"])
def test_a_summary_is_a_term_over_its_details(read, name):
    page = "<details>\n<summary>Noise</summary>\n\nVery little.\n\n</details>\n\nNext."
    assert sketch(read(name, page)) == ["term Noise", "  prose Very little.", "prose Next."]


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("Up to 10<sup>6</sup> m<sup>2</sup> of H<sub>2</sub>O", "Up to 10⁶ m² of H₂O"),
        ("On the 1<sup>st</sup>, 2<sup>x+1</sup> came", "On the 1st, 2^(x+1) came"),
        ("It costs 40<sup><a href='#n1'>1</a></sup>", "It costs 40[1]"),
        ("Pay <del>200</del> <s>300</s> <ins>350</ins>", "Pay 350"),
        ("Has <input type=checkbox>nuts <input type=checkbox checked>eggs", "Has ☐ nuts ☒ eggs"),
    ],
)
def test_inline_markup_keeps_its_meaning(texts, name, markup, shown):
    assert texts(name, markup) == [shown]


@pytest.mark.parametrize(
    "page",
    [
        "<table><caption>Bolts</caption>{}</table>",
        "<figure><table>{}</table><figcaption>Bolts</figcaption></figure>",
        "<div class=table><p class=title><b>Bolts</b></p><div><table>{}</table></div></div>",
    ],
)
def test_a_table_has_its_caption_and_its_merged_cells(read, page):
    rows = "<tr><th>Part<th>Min<th>Max<tr><td rowspan=2>hex<td colspan=2>1<tr><td>3<td>4"
    assert [(block.text, block.record.table.caption) for block in read("a.html", page.format(rows))] == [
        ("Part: hex; Min: 1; Max: 1", "Bolts"),
        ("Part: hex; Min: 3; Max: 4", "Bolts"),
    ]


def test_a_note_laid_out_as_a_table_is_prose(read):
    page = "<table><tr><td rowspan=2><img src=tip.png><th>Tip<tr><td><p>Oil it.</table>"
    assert sketch(read("a.html", page)) == ["prose Tip: Oil it."]


def test_a_contents_list_is_dropped_and_other_lists_of_links_stay(texts):
    links = "".join(f"<li>{{0}}1.{n} <a href='#s{n}'>Part</a>" for n in range(3))
    assert texts("a.html", f"<ul>{links.format('')}</ul>") == []
    assert len(texts("a.html", f"<ul>{links.format('See ')}</ul>")) == 1


def test_dates_come_from_meta_tags(read):
    page = """<meta name=date content=2024-13-45><meta name=DC.date content=2024-03-01T09:00>
        <meta property=article:modified_time content=2024-04-02><p>Words."""
    assert sketch(read("a.html", page)) == ["date 2024-03-01", "modified 2024-04-02", "prose Words."]
