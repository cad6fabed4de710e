import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragctl.contract.blocks import METADATA, Block, Kind
from ragctl.extract import Extractor
from ragctl.ingest.chunker import chunk
from ragctl.ingest.cutting import TokenCounter
from ragctl.models import DEFAULTS, Role, find
from ragctl.runtime.tokenizer import EmbedderTokens
from tests.conftest import PUMP

WORDS = TokenCounter(lambda texts: [len(text.split()) for text in texts], 60)


@pytest.fixture
def chunks_of(put):
    def chunks_of(text, counter=WORDS):
        with Extractor() as extractor:
            return list(chunk(extractor.blocks(put("a.md", text)), counter))

    return chunks_of


def test_chunks_follow_headings_and_keep_their_lines(chunks_of):
    found = [(c.heading, c.context, c.lines_of(0, len(c.text))) for c in chunks_of(PUMP)]
    assert found == [
        ("Pressure", "", (1, 5)),
        ("Priming", "Pump manual", (7, 13)),
        ("Storage", "Pump manual", (15, 17)),
    ]


def test_a_long_paragraph_is_cut_between_sentences(chunks_of):
    chunks = chunks_of(" ".join(f"Sentence number {n} is short." for n in range(40)))
    assert len(chunks) > 3
    assert all(c.text.startswith("Sentence") and c.text.endswith("short.") for c in chunks)


def test_a_long_numbered_section_is_cut_between_its_clauses(chunks_of):
    clauses = [
        f"    {n}. Title {n}. The provider keeps it safe. The customer pays for it." for n in range(1, 13)
    ]
    chunks = chunks_of("\n".join(["1. Service", *clauses, "2. Fees"]))
    assert len(chunks) > 2
    assert all(re.match(r"\d+\. (?:Service|Title|Fees)", c.text) for c in chunks)
    assert all(c.text.endswith(("pays for it.", "2. Fees")) for c in chunks)


def test_a_lead_in_moves_to_the_chunk_of_its_list(chunks_of):
    steps = "".join(f"- step {n} of it\n" for n in range(10))
    chunks = chunks_of("word " * 15 + f"\n\nDo this:\n\n{steps}")
    assert chunks[1].text == f"Do this:\n\n{steps}".strip()


def test_each_row_is_an_entry_with_its_column_names(chunks_of):
    chunks = chunks_of(
        "| part | torque |\n| --- | --- |\n" + "".join(f"| bolt{n} | {n} |\n" for n in range(30))
    )
    assert [c.text for c in chunks] == [f"part: bolt{n}; torque: {n}" for n in range(30)]


def term(name, depth=0):
    return Block(Kind.TERM, name, depth=depth)


def prose(text, depth=0):
    return Block(Kind.PROSE, text, depth=depth)


def test_a_continued_definition_knows_its_term():
    blocks = [term("--force"), prose("word " * 40, 1), prose("more " * 40, 1), prose("Afterwards.")]
    assert [c.context for c in chunk(blocks, WORDS)] == ["", "--force", ""]


def test_each_term_is_an_entry_with_its_aliases_and_short_subterms():
    blocks = [
        prose("Options:"),
        term("-f"),
        term("--force"),
        prose("Do it.", 1),
        term("--mode"),
        prose("One of:", 1),
    ]
    blocks += [term("eco", 1), prose("Slow.", 2), term("boost", 1), prose("Fast.", 2), prose("See also.")]
    assert [c.text.split() for c in chunk(blocks, WORDS)] == [
        ["Options:"],
        ["-f", "--force", "Do", "it."],
        ["--mode", "One", "of:", "eco", "Slow.", "boost", "Fast."],
        ["See", "also."],
    ]


def test_the_parts_of_a_long_row_say_whose_they_are(chunks_of):
    names = [f"measure {n}" for n in range(30)]
    row = lambda cells: f"| {' | '.join(cells)} |\n"  # noqa: E731
    rows = [["Model", *names], ["---"] * 31, *([f"KP-{n}00", *["7"] * 30] for n in range(1, 4))]
    chunks = chunks_of("".join(map(row, rows)))
    assert len(chunks) > 3
    assert all(f"Model: KP-{c.record.position}00" in c.in_context for c in chunks)
    assert all(c.text.startswith(("Model: ", "measure ")) for c in chunks)


def test_an_edit_leaves_the_chunks_further_down_as_they_were(chunks_of):
    paragraphs = [f"p{n} " * (5 + n * 7 % 23) for n in range(40)]
    before = chunks_of("\n\n".join(paragraphs))
    after = chunks_of("\n\n".join(["a new opening paragraph of some length", *paragraphs]))
    assert len({c.text for c in after} - {c.text for c in before}) <= 2


LINES = st.one_of(
    st.sampled_from(
        ["", "", "# Title", "## Part two", "```", "- item", "| a | b |", "Ends with:", "x" * 900]
    ),
    st.text("abc def. Gé漢字。,", max_size=500),
)


@settings(max_examples=60)
@given(lines=st.lists(st.tuples(st.sampled_from(sorted(set(Kind) - METADATA)), LINES), max_size=25))
def test_chunks_fit_the_embedder_lose_nothing_and_cite_the_right_lines(lines, tiny_models):
    counter = EmbedderTokens(find(tiny_models, DEFAULTS[Role.EMBEDDER]))
    blocks = [Block(kind, line, (n, n), level=1, title=line) for n, (kind, line) in enumerate(lines, 1)]
    chunks = list(chunk(blocks, TokenCounter(counter.count, counter.limit)))
    texts = [line for _, line in lines]
    assert all(tokens <= counter.limit for tokens in counter.count([c.in_context for c in chunks]))
    assert "".join("".join(c.text for c in chunks).split()) == "".join("".join(texts).split())
    for c in chunks:
        first, last = c.lines_of(0, len(c.text))
        assert "".join(c.text.split()) in "".join("".join(texts[first - 1 : last]).split())
