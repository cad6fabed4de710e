"""A quick answer that was not sure enough alone, after a reading that has no answer to show."""

import pytest

from ragctl import Notice

FILES = {
    "pump.md": "# Aquila pump\n\nThe Aquila pump runs at 40 bar.",
    "hose.md": "# Hose\n\nCoil the green hose loosely beside the pump.",
}
PRESSURE = "At what pressure does the Aquila pump run?"
QUOTE = "The Aquila pump runs at 40 bar."
INVENTED = "The Aquila pump runs at 40 bar, as Zeus and Hera both chose."


@pytest.fixture(autouse=True)
def unsure_quick_answers(script):
    script.confidence = 0.6


@pytest.mark.parametrize(("says", "confidence"), [(INVENTED, 0.9), ("The pump is run at 40 bar.", 0.3)])
def test_it_stands_where_the_reading_drew_on_its_entry(says, confidence, ask_of, script):
    script.says, script.read_confidence, events = says, confidence, []
    result = ask_of(FILES, PRESSURE, effort="auto", on_event=events.append)
    assert (result.answer, result.route, result.confidence) == (QUOTE, "quick", 0.6)
    assert [citation.quote for citation in result.citations] == [QUOTE]
    assert "no sure answer" in [event.message for event in events if isinstance(event, Notice)][-1]


@pytest.mark.parametrize(
    "differences",
    [
        {"says": "Coil the green hose loosely, as Zeus and Hera both chose."},
        {"found": False},
        {"confidence": 0.4},
        {"plan": {"task": "calculation"}},
        {"plan": {"searches": ["Aquila pump pressure", "pump hose"]}},
    ],
    ids=["another entry", "not said", "too unsure", "a sum", "two parts"],
)
def test_otherwise_the_question_is_declined(differences, ask_of, script):
    vars(script).update({"says": INVENTED} | differences)
    assert ask_of(FILES, PRESSURE, effort="auto").abstained


def test_it_is_not_given_to_someone_who_asked_for_a_reading(read_of, script):
    script.says = INVENTED
    assert read_of(FILES, PRESSURE).abstained


def test_it_is_not_given_where_another_document_has_other_figures(ask_of, script):
    script.says = INVENTED
    assert ask_of(FILES | {"note.txt": "The Aquila pump runs at 35 bar."}, PRESSURE, effort="auto").abstained


@pytest.mark.parametrize(("confidence", "answer"), [(0.6, None), (0.8, f"Yes. {QUOTE}")])
def test_a_verdict_must_be_surer_than_a_quote(confidence, answer, ask_of, script):
    script.confidence, script.says = confidence, f"Yes, t{INVENTED[1:]}"
    assert ask_of(FILES, "Does the Aquila pump run at 40 bar?", effort="auto").answer == answer
