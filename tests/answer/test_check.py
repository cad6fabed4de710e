import pytest

from ragctl.answer.evidence.units import units_of
from ragctl.answer.question import needs_explanation
from ragctl.answer.verify import check
from ragctl.contract.blocks import Kind
from ragctl.contract.passages import Chunk, Part, Passage

TEXT = (
    "The Aquila pump runs at 40 bar and moves 1,200 litres an hour. Ingrid Halvorsen designed the seal in 1987. "
    "The casing must not be painted. Pass --dry-run to test three valves."
)
UNITS = units_of(
    Passage(1, "pump.md", Chunk(TEXT, None, "", None, (Part(Kind.PROSE, 0, len(TEXT), None),)), False),
    topics=False,
)


@pytest.mark.parametrize(
    ("sentence", "sources"),
    [
        ("The pump runs at 40 bar.", [0]),
        ("It moves 1200 litres an hour.", [0]),
        ("The seal was designed by Ingrid Halvorsen.", [1]),
        ("You can use --dry-run to test 3 valves.", [3]),
        ("The casing must not be painted.", [2]),
        ("Halvorsen designed the seal in 1987 and the pump runs at 40 bar.", [1, 0]),
        ("The Aquila pump runs at 45 bar and moves 1,200 litres an hour.", []),
        ("The Aquila pump runs at 4 bar and moves 1,200 litres an hour.", []),
        ("The Aquila pump runs at forty bar and moves 1,200 litres an hour.", []),
        ("The Aquila pump runs at 40 bar and moves 1,200 litres an hour in Norway.", []),
        ("Astrid Halvorsen designed the seal in 1987.", []),
        ("Pass --dry to test three valves.", []),
        ("Pass --dry-run to test four valves.", []),
        ("The casing must be painted.", []),
        ("The pump does not run at 40 bar.", []),
        ("The pump-seal runs at 40 bar.", []),
        ("The pump is quiet and reliable.", []),
    ],
)
def test_support(sentence, sources):
    assert check.support(sentence, "What is there to know?", UNITS, 2) == [UNITS[n] for n in sources]


def test_the_question_cannot_vouch_for_a_fact_or_stand_in_for_an_answer():
    assert not check.support(
        "The pump runs at 90 bar and moves 1,200 litres.", "Does it run at 90 bar?", UNITS, 2
    )
    assert not check.support("The Aquila pump runs.", "How fast does the Aquila pump run?", UNITS, 2)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How do I prime the pump?", True),
        ("Why does the seal leak?", True),
        ("Which options make it quiet?", True),
        ("What does --force do?", True),
        ("How many valves are there?", False),
        ("Who designed it?", False),
    ],
)
def test_needs_explanation(question, expected):
    assert needs_explanation(question) is expected


def test_a_long_span_may_be_reordered_and_accents_dropped():
    assert check.gives("Ogedei sent troops north in spring.", "in spring Ögedei sent troops")
    assert not check.gives("Miller met Von.", "Von Miller")
