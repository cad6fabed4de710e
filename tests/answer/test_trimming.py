"""How an entry is cut down to a number of words."""

from ragctl.answer.evidence.trimming import trimmed
from ragctl.answer.question import Question
from ragctl.contract.blocks import Kind
from ragctl.contract.passages import Chunk, Part, Passage
from ragctl.text.words import stems

QUESTION = Question("pump pressure", dict.fromkeys(stems("pump pressure"), 0.5))
FILLER = "Our benches are always tidy."


def trim(text, words, *, span="", fill=False):
    chunk = Chunk(text, None, "", None, (Part(Kind.PROSE, 0, len(text), None),))
    excerpt = trimmed(QUESTION, Passage(1, "a.txt", chunk, False), span, words, fill=fill)
    assert excerpt.words <= words
    assert excerpt.citation(1).quote in text
    return excerpt.text


def test_the_judges_span_counts_for_more_than_the_questions_words():
    text = "Pump pressure matters. Set the dial to 40 bar."
    assert trim(text, 20) == "Pump pressure matters."
    assert trim(text, 20, span="40 bar") == "Set the dial to 40 bar."


def test_filling_takes_what_follows_first_and_stops_at_the_limit():
    text = f"{FILLER} The pump pressure is low. Top up the oil first. {FILLER}"
    assert trim(text, 10, fill=True) == "The pump pressure is low. Top up the oil first."
    assert trim(text, 20, fill=True) == text


def test_a_long_answer_keeps_the_sentence_that_opens_its_paragraph():
    text = f"The Aquila is our oldest model. {f'{FILLER} ' * 30}The pump pressure is low. {f'{FILLER} ' * 30}"
    assert trim(text.strip(), 100, fill=True).startswith("The Aquila is our oldest model.")


def test_what_is_left_out_between_sentences_is_marked():
    text = f"The pump pressure is low. {FILLER} Raise the pump pressure."
    assert trim(text, 10, fill=True) == "The pump pressure is low. … Raise the pump pressure."


def test_a_sentence_too_long_to_show_is_cut_round_the_span():
    clauses = "once the benches are tidy, " * 6
    shown = trim(f"So {clauses}the pump runs at 40 bar, {clauses}or so they say.", 20, span="40 bar")
    assert "the pump runs at 40 bar" in shown
    assert shown[0] == shown[-1] == "…"
