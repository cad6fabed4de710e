"""What a claim must have exactly as its source does."""

import pytest

from ragctl.answer.verify.exact import mismatches


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("Keep it under 40 bar.", "Keep it over 40 bar."),
        ("Keep it under 40 bar.", "Keep it at 40 bar."),
        ("Keep it under 40 bar and over 10 bar.", "Keep it over 40 bar and under 10 bar."),
        ("Drain it before the frost.", "Drain it after the frost."),
        ("Store it at -20 °C.", "Store it at 20 °C."),
        ("Store it at 20 °C.", "Store it at −20 °C."),
        ("Store it at 20 °C.", "Store it at 20 °F."),
        ("It runs at 40 bar.", "It runs at 40 psi."),
        ("It runs at 40 bar.", "It runs at 4 bar."),
        ("It runs at 40 bar.", "It runs at forty bar."),
        ("It draws 5 mW.", "It draws 5 MW."),
        ("It costs $40.", "It costs €40."),
        ("It lasts 10⁶ cycles.", "It lasts 106 cycles."),
        ("Test three valves.", "Test four valves."),
        ("Fit the KP-400.", "Fit the KP-410."),
        ("Pass --dry-run to test.", "Pass --dry to test."),
        ("Ingrid Halvorsen designed it.", "Astrid Halvorsen designed it."),
        ("The casing must not be painted.", "The casing must be painted."),
        ("The pump runs dry.", "The pump doesn't run dry."),
        ("Staff may wear gloves.", "Staff must wear gloves."),
    ],
)
def test_a_changed_detail_is_caught(source, claim):
    assert mismatches(claim, source)
    assert not mismatches(source, source)


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("It moves 1,200 litres an hour.", "It moves 1200 litres an hour."),
        ("Pass --dry-run to test three valves.", "You can use --dry-run to test 3 valves."),
        ("Store it at −20 °C.", "It is stored at -20°C."),
        ("Ingrid Halvorsen designed the seal in 1987.", "The seal was designed by Ingrid Halvorsen."),
        ("The casing must not be painted.", "You must never paint the casing."),
    ],
)
def test_another_wording_passes(source, claim):
    assert not mismatches(claim, source)


def test_a_label_may_supply_a_name():
    claim, source = "The Aquila KP-400 runs at 40 bar.", "It runs at 40 bar."
    assert mismatches(claim, source)
    assert not mismatches(claim, source, known="Aquila > KP-400")
