"""What a statement must have exactly as its sources do."""

import pytest

from ragctl.answer.check.exact import numbers
from ragctl.answer.check.support import Checker
from ragctl.answer.evidence.showing import whole
from ragctl.contract.blocks import Kind
from ragctl.contract.passages import Chunk, Part, Passage


def sentence(text, context=""):
    return whole(
        Passage(1, "/a.txt", Chunk(text, None, context, None, (Part(Kind.PROSE, 0, len(text), None),)), False)
    )


def fault(statement, source, given="", context="", **options):
    sources = [sentence(source, context)]
    return Checker(sources, sources, given, **options).support(statement).fault


@pytest.mark.parametrize(
    ("source", "statement"),
    [
        ("Keep the line pressure under 40 bar.", "Keep the line pressure over 40 bar."),
        ("Keep the line pressure under 40 bar.", "Keep the line pressure at 40 bar."),
        ("Keep it under 40 bar and over 10 bar.", "Keep it over 40 bar and under 10 bar."),
        ("Drain the garden pump before the first frost.", "Drain the garden pump after the first frost."),
        ("Drain it before the frost.", "Drain it after the frost."),
        ("Store it at -20 °C.", "Store it at 20 °C."),
        ("Store it at 20 °C.", "Store it at −20 °C."),
        ("Store it at 20 °C.", "Store it at 20 °F."),
        ("It runs at 40 bar.", "It runs at 40 psi."),
        ("It runs at 40 bar.", "It runs at 4 bar."),
        ("It runs at 40 bar.", "It runs at forty-five bar."),
        ("It draws 5 mW.", "It draws 5 MW."),
        ("It costs $40.", "It costs €40."),
        ("It lasts 10⁶ cycles.", "It lasts 106 cycles."),
        ("Give 6 full weeks of notice.", "You need to give 6 months."),
        ("Test three valves.", "Test four valves."),
        ("Check it in August and then quarterly.", "The next check is in September."),
        ("Fit the KP-400.", "Fit the KP-410."),
        ("Pass --dry-run to test.", "Pass --dry to test."),
        ("It was designed by Ingrid Halvorsen.", "It was designed by Astrid Halvorsen."),
        ("Ingrid Halvorsen designed it.", "Astrid Halvorsen designed it."),
        ("The casing must not be painted.", "The casing must be painted."),
        ("The pump runs dry.", "The pump doesn't run dry."),
        ("Staff may wear gloves.", "Staff must wear gloves."),
        ("Drain the pump.", "Ring your local dealer about a cheap replacement."),
    ],
)
def test_a_changed_detail_is_caught(source, statement):
    assert fault(statement, source)
    assert not fault(source, source)


@pytest.mark.parametrize(
    ("source", "statement"),
    [
        ("It moves 1,200 litres an hour.", "It moves 1200 litres an hour."),
        ("It runs at 40 bar.", "It runs at forty bar."),
        ("Pass --dry-run to test three valves.", "You can use --dry-run to test 3 valves."),
        ("Store it at −20 °C.", "It is stored at -20°C."),
        ("Ingrid Halvorsen designed the seal in 1987.", "The seal was designed by Ingrid Halvorsen."),
        ("The casing must not be painted.", "No, you must never paint the casing."),
        ("Claims are due in 30 calendar days.", "You have 30 days."),
        ("The valve was fitted on 2025-06-25.", "They fitted it on June 25."),
        ("MSS = MTU - 60 for IPv6", "On IPv6, the MSS is the MTU minus 60."),
        ("Close the valve.", "2. Close the valve."),
    ],
)
def test_another_wording_passes(source, statement):
    assert not fault(statement, source)


def test_a_label_or_the_question_may_supply_a_name_or_a_number():
    statement, source = "After 3 years the Aquila KP-400 runs at 40 bar.", "It runs at 40 bar."
    assert fault(statement, source, context="Aquila > KP-400")
    assert fault(statement, source, given="And after 3 years?")
    assert not fault(statement, source, given="And after 3 years?", context="Aquila > KP-400")


def test_each_of_many_figures_is_cited_and_one_from_elsewhere_is_not():
    ports = [sentence(f"- Port {n} - web") for n in (80, 443, 3002, 5672, 8883)]
    checker = Checker([sentence("These ports must be open:"), *ports, sentence("It weighs 25 kg.")], [], "")
    support = checker.support("Open the ports 80, 443, 3002, 5672 and 8883.")
    assert (support.fault, set(ports) <= set(support.sources)) == ("", True)
    assert checker.support("Open the ports 80, 443, 3002, 5672 and 25.").fault == "number"


def test_the_number_of_a_heading_is_no_amount():
    assert fault("It takes 2 minutes.", "It takes a while.", context="Step 2")
    assert not fault("Step 2 takes a while.", "It takes a while.", context="Step 2")


def test_only_english_capitals_tell_names():
    assert not fault("Cela dure 30 jours.", "Le délai dure 30 jours.", is_english=False)


def test_a_translation_is_held_to_its_numbers_and_identifiers():
    source = "The KP-400 moves 1,200.5 litres."
    assert not fault("Die KP-400 fördert 1.200,5 Liter.", source, is_translated=True)
    assert fault("Die KP-400 fördert 1.300 Liter.", source, is_translated=True)
    assert fault("Die KP-500 fördert 1.200,5 Liter.", source, is_translated=True)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("3 500 or 3.500 or 3,500", {"3500"}),
        ("$574.50 and 574,5", {"574.5"}),
        ("2025-06-01", {"2025", "6", "1"}),
        ("5:00 pm at 192.168.24.1", {"5", "192.168.24.1"}),
        ("10-20 (-5)", {"10", "20", "-5"}),
    ],
)
def test_a_number_has_one_spelling(text, found):
    assert numbers(text) == found
