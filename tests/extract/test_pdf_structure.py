"""A PDF's headings, terms, page furniture and page breaks."""

import pytest

from ragctl.contract.blocks import Kind
from ragctl.extract.pdf.document import document_blocks
from ragctl.extract.pdf.page import Page
from tests.documents import drawn_pdf, printed

BODY = "The pump runs whenever the float rises, and it stops again when the sump is empty."


def headings(blocks):
    return [(block.level, block.title) for block in blocks if block.kind is Kind.HEADING]


def sections(*titles):
    """Each is a title, its size and its font. A line of body text follows it."""
    return "".join(
        printed(title, y=740 - 80 * at, size=size, font=font) + printed(BODY, y=700 - 80 * at)
        for at, (title, size, font) in enumerate(titles)
    )


def test_size_and_weight_give_levels(read):
    page = sections(("Pumps", 20, "B"), ("Care", 14, "B"), ("Seals", 10, "B"), ("Faults", 14, "B"))
    assert headings(read("a.pdf", drawn_pdf([page]))) == [
        (1, "Pumps"),
        (2, "Care"),
        (3, "Seals"),
        (2, "Faults"),
    ]


def test_numbers_give_levels_where_the_type_is_the_same(read):
    page = sections(
        ("3 Care", 10, "B"), ("3.1 Seals", 10, "B"), ("3.1.1 Rings", 10, "F"), ("4 Faults", 10, "B")
    )
    assert [level for level, _ in headings(read("a.pdf", drawn_pdf([page])))] == [1, 2, 3, 1]


def test_the_outline_names_headings_in_plain_type(read):
    page = sections(("Care", 10, "F"), ("Seals and\nrings", 10, "F"))
    blocks = read("a.pdf", drawn_pdf([page], bookmarks=("Care", "Seals and rings")))
    assert headings(blocks) == [(1, "Care"), (2, "Seals and rings")]


def test_a_question_that_wraps_is_one_heading(read):
    question = "2.1 What should I do when the pump runs\nbut no water comes out?"
    assert headings(read("a.pdf", drawn_pdf([sections((question, 13, "B"))]))) == [
        (1, question.replace("\n", " "))
    ]


def test_bold_steps_are_a_list(outline):
    page = printed(BODY) + printed("1. Open the lid\n2. Lift the pump\n3. Rinse it", y=710, font="B")
    assert outline("a.pdf", drawn_pdf([page + printed(BODY, y=650)])) == [
        ("prose", BODY),
        ("list", "1. Open the lid\n2. Lift the pump\n3. Rinse it"),
        ("prose", BODY),
    ]


def test_options_are_terms_and_code_keeps_its_lines(read):
    page = printed("--dry-run", font="B") + printed("Print what would be done.", x=108, y=728)
    page += printed("-q", y=710, font="B") + printed("Print nothing but errors.", x=108, y=710)
    page += printed(BODY, y=680) + printed("if wet:\n  pump()", y=660, font="M")
    assert [(block.kind, block.depth, block.text) for block in read("a.pdf", drawn_pdf([page]))] == [
        ("term", 0, "--dry-run"),
        ("prose", 1, "Print what would be done."),
        ("term", 0, "-q"),
        ("prose", 1, "Print nothing but errors."),
        ("prose", 0, BODY),
        ("code", 0, "if wet:\n  pump()"),
    ]


def furnished(bodies, header="Owner handbook", footer="Page {} of 3"):
    pages = enumerate(bodies, 1)
    return drawn_pdf(
        [printed(header.format(n), y=760) + body + printed(footer.format(n), y=40) for n, body in pages]
    )


THREE = [printed(f"The {word} page.", y=600) for word in ("first", "second", "third")]


@pytest.mark.parametrize("footer", ["Page {} of 3", "{}", "- {} -", "Harrow Marine | {}", "47{}"])
def test_running_headers_and_page_numbers_are_not_text(texts, footer):
    assert texts("a.pdf", furnished(THREE, footer=footer)) == [
        "The first page.",
        "The second page.",
        "The third page.",
    ]


def test_a_fact_in_a_header_is_kept_once(texts):
    assert texts("a.pdf", furnished(THREE, header="Procedure QP-4471, revision F, page {}")) == [
        "Procedure QP-4471, revision F",
        "The first page.",
        "The second page.",
        "The third page.",
    ]


def test_a_header_that_numbers_invoices_is_kept_on_each(read):
    blocks = read("a.pdf", furnished(THREE, header="Invoice 880{}"))
    assert [(block.page, block.text) for block in blocks][::2] == [(n, f"Invoice 880{n}") for n in (1, 2, 3)]


def test_only_the_broken_sentence_crosses_a_page_break(read):
    first = printed(f"{BODY}\nIts war-", y=200) + printed("* In normal use.", y=150, size=7)
    second = printed("ranty lasts seven years. Paint is left to the owner.", y=700)
    assert [(block.page, block.text) for block in read("a.pdf", furnished([first, second]))] == [
        (1, f"{BODY} Its warranty lasts seven years."),
        (1, "* In normal use."),
        (2, "Paint is left to the owner."),
    ]


def test_a_header_on_one_page_does_not_cut_a_sentence(texts):
    pages = [
        printed(f"{BODY}\nIt is made by", y=200),
        printed("Addendum", y=760, size=8) + printed("Harrow Marine.", y=700),
    ]
    assert texts("a.pdf", drawn_pdf(pages)) == [f"{BODY} It is made by Harrow Marine.", "Addendum"]


def test_words_that_several_pages_open_with_are_text(texts):
    pages = [printed("Approved", y=690) + body for body in THREE]
    assert texts("a.pdf", drawn_pdf(pages)).count("Approved") == 3


def test_every_page_restarts_the_clock_before_the_next_is_read():
    read = []

    def pages():
        for number in range(1, 21):
            read.append(number)
            yield Page(number, [], 0, 792)

    assert [(block.page, read[-1]) for block in document_blocks(pages(), 20)] == [
        (n, n) for n in range(1, 21)
    ]


def test_an_answer_continues_over_a_page_break(read):
    pages = [
        printed("Q: When does it run?", y=200) + printed(BODY, y=170),
        printed("It never runs dry.", y=700),
    ]
    assert [(block.kind, block.page, block.depth) for block in read("a.pdf", drawn_pdf(pages))] == [
        ("term", 1, 0),
        ("prose", 1, 1),
        ("prose", 2, 1),
    ]


def test_a_date_is_a_heading_only_with_text_under_it(read):
    cover = printed("Pump log", y=600, size=24) + printed("May 31, 2031", y=400, size=14)
    blocks = read("a.pdf", drawn_pdf([cover, sections(("June 2, 2031", 14, "B"))]))
    assert headings(blocks) == [(1, "Pump log"), (2, "June 2, 2031")]


def test_a_list_continues_over_a_page_break(outline):
    pages = [printed("1. Open the lid\n2. Lift the pump", y=200), printed("3. Rinse it", y=700)]
    assert outline("a.pdf", furnished(pages)) == [("list", "1. Open the lid\n2. Lift the pump\n3. Rinse it")]


@pytest.mark.parametrize(
    "listing",
    [
        "Contents\nCare . . . . . . 2\nSeals . . . . . . 2\nFaults . . . . . . 3",
        "Contents\nCare 2\nSeals 2\nFaults 3",
        "1 Care .......... 2\n1.1 Seals .......... 2\n2 Faults .......... 3",
        "Index\nfloat, 3\npump, 1, 2\nseal, 2",
    ],
)
def test_contents_and_indexes_are_not_text(texts, listing):
    assert texts("a.pdf", drawn_pdf([printed(listing), *THREE[1:]])) == [
        "The second page.",
        "The third page.",
    ]


@pytest.mark.parametrize(
    "listing",
    [
        "Drinks\nTea .......... 2\nCoffee .......... 3\nCocoa .......... 3",
        "Contents\nBolts 4\nNuts 8\nWashers 16",
        "Price index\nJanuary 101\nFebruary 102\nMarch 104",
    ],
)
def test_other_lines_that_end_in_numbers_are_text(texts, listing):
    assert " ".join(texts("a.pdf", drawn_pdf([printed(listing), *THREE[1:]]))).startswith(
        " ".join(listing.split())
    )
