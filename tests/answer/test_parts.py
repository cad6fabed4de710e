"""Questions with several parts. Overlap is shown with a barrier: without it the test would time out."""

import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragctl import AskRequest, Retrieval, Statement, drain
from ragctl.answer.parts.splitting import split
from ragctl.search.searcher import Searcher

MILL = """# Mill

## History

The history of the mill began in 1840.

## Output

The output of the mill is 90 sacks.

## Staff

The staff of the mill number 12.
"""
QUESTION = "Describe the mill: its history, its output and its staff"
PATIENCE = 30


@pytest.fixture
def searches(monkeypatch):
    """The queries so far. `.on` is called with each."""

    class Searches(list):
        on = staticmethod(lambda query: None)

    seen, search = Searches(), Searcher.search

    def watched(searcher, query, *arguments):
        seen.append(query)
        seen.on(query)
        return search(searcher, query, *arguments)

    monkeypatch.setattr(Searcher, "search", watched)
    return seen


@pytest.mark.parametrize(
    ("question", "parts"),
    [
        (
            "Describe oxygen: its history and its uses",
            ["What is the history of oxygen?", "What are the uses of oxygen?"],
        ),
        ("What are the size and weight of A1?", ["What is the size of A1?", "What is the weight of A1?"]),
        ("Who built it, and when did it open?", ["Who built it?", "when did it open?"]),
        ("What is a seal? How do I fit one?", ["What is a seal?", "How do I fit one?"]),
    ],
)
def test_a_question_is_cut_into_questions(question, parts):
    assert [part.question for part in split(question, lambda phrase: False)] == parts


@pytest.mark.parametrize(
    "question",
    [
        "When and where was it built?",
        "What is the difference between a seal and a gasket?",
        "Which pump is quiet and is the cheapest?",
        "Does it log who came and what they took?",
        'Who sang "Who are you and what do you want"?',
        "What is the health and safety of the site?",
    ],
)
def test_one_question_is_left_whole(question):
    assert split(question, lambda phrase: phrase == "health and safety") == []


WORDS = "describe what is the of and its , : ? mill who size it"


@given(st.lists(st.sampled_from(WORDS.split())))
def test_any_wording_gives_no_parts_or_several_that_say_something(words):
    parts = split(" ".join(words), lambda phrase: False)
    assert len(parts) != 1
    assert all(part.name.strip() for part in parts)


@pytest.mark.parametrize("retrieval", Retrieval)
def test_each_part_is_answered_and_cited(retrieval, ask_of, searches):
    result = ask_of({"mill.md": MILL}, QUESTION, retrieval=retrieval)
    assert result.answer.split("\n\n") == [
        "History: The history of the mill began in 1840.",
        "Output: The output of the mill is 90 sacks.",
        "Staff: The staff of the mill number 12.",
    ]
    assert [citation.lines for citation in result.citations] == [(5, 5), (9, 9), (13, 13)]
    assert len(searches) == len(result.retrievals) == (1 if retrieval is Retrieval.ONCE else 3)


def test_a_part_with_no_answer_is_named(ask_of, script):
    script.score = lambda query, passages: [-9.0 if "owner" in query else 9.0] * len(passages)
    result = ask_of({"mill.md": MILL}, "Describe the mill: its history and its owner")
    assert result.answer.endswith("1840.\n\nThe documents do not answer: owner.")
    assert result.unanswered == ["owner"]


def test_with_no_part_answered_the_question_is_declined(ask_of, script):
    script.confidence = 0.1
    assert ask_of({"mill.md": MILL}, QUESTION).abstained


def test_too_many_parts_are_refused_before_any_search(ask_of, searches):
    result = ask_of({"mill.md": MILL}, f"Describe the mill: {', '.join(f'its wheel{n}' for n in range(9))}")
    assert (result.reason, searches) == ("The question has 9 parts. Ask 8 at most.", [])


def test_what_one_part_said_is_not_said_again(ask_of):
    text = "The size and the weight of the mill are 9 metres and 40 tonnes."
    assert (
        ask_of({"a.txt": text}, "Describe the mill: its size and its weight").answer.count("40 tonnes") == 1
    )


def test_the_next_part_is_sought_while_this_one_is_written(ask_of, script, searches):
    sought, overlapped = threading.Event(), []
    searches.on = lambda query: "output" in query and sought.set()
    script.on_step = lambda written: overlapped.append(sought.wait(PATIENCE))
    ask_of({"mill.md": MILL}, QUESTION)
    assert overlapped[0]


def test_sync_seeks_a_part_only_after_the_one_before_is_shown(ask_of, rag, searches):
    ask_of({"mill.md": MILL}, QUESTION)
    searches.clear()
    made = []
    stream = rag.stream(AskRequest(QUESTION, retrieval=Retrieval.SYNC))
    drain(stream, lambda event: isinstance(event, Statement) and made.append(len(searches)))
    assert made == [1, 2, 3]


def test_a_prefetch_that_fails_is_the_answer_s_error(ask_of, searches):
    def fail(query):
        if "output" in query:
            raise OSError("The disk is gone.")

    searches.on = fail
    with pytest.raises(Exception, match="The disk is gone"):
        ask_of({"mill.md": MILL}, QUESTION)
