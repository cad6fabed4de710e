import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragctl.contract.blocks import Block, Kind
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


def test_a_lead_in_moves_to_the_chunk_of_its_list(chunks_of):
    steps = "".join(f"- step {n} of it\n" for n in range(10))
    chunks = chunks_of("word " * 15 + f"\n\nDo this:\n\n{steps}")
    assert chunks[1].text == f"Do this:\n\n{steps}".strip()


def test_later_rows_know_their_table_header(chunks_of):
    chunks = chunks_of(
        "| part | torque |\n| --- | --- |\n" + "".join(f"| bolt{n} | {n} |\n" for n in range(30))
    )
    assert chunks[-1].context == "| part | torque |"


def test_a_continued_definition_knows_its_term():
    blocks = [Block(Kind.TERM, "--force"), Block(Kind.PROSE, "word " * 40), Block(Kind.PROSE, "more " * 40)]
    assert [c.context for c in chunk(blocks, WORDS)] == ["", "--force"]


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
@given(lines=st.lists(LINES, max_size=25))
def test_chunks_fit_the_embedder_lose_nothing_and_cite_the_right_lines(lines, chunks_of, tiny_models):
    counter = EmbedderTokens(find(tiny_models, DEFAULTS[Role.EMBEDDER]))
    chunks = chunks_of("\n".join(lines), TokenCounter(counter.count, counter.limit))
    assert all(tokens <= counter.limit for tokens in counter.count([c.in_context for c in chunks]))
    assert "".join("".join(c.text for c in chunks).split()) == "".join("".join(lines).split())
    for c in chunks:
        first, last = c.lines_of(0, len(c.text))
        assert "".join(c.text.split()) in "".join("".join(lines[first - 1 : last]).split())
