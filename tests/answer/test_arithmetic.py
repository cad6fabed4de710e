import re
from datetime import date

import pytest

from ragctl.answer.read.arithmetic import calculated, draws_on, pattern_for, rests_on
from ragctl.answer.read.calculating import in_whole_units

TODAY = date(2026, 12, 30)


@pytest.mark.parametrize(
    ("calculation", "result"),
    [
        ("1200 - 450 - 325", "425"),
        ("1149 / 2", "574.5"),
        ("0.1 + 0.2", "0.3"),
        ("40 * (1 - 10%)", "36"),
        ("November + 3 months", "February"),
        ("100 / 3", "33.33"),
        ("3 March 2025 + 90 days", "Sunday 1 June 2025"),
        ("31 January 2024 + 1 month", "Thursday 29 February 2024"),
        ("May 12, 2026 + 28 days", "Tuesday 9 June 2026"),
        ("Friday October 3 + 2 business days", "Tuesday 7 October"),
        ("June 1, 2025 - March 3, 2025", "90 days"),
        ("10 April + 30 days", "10 May"),
        ("Friday 3 October + 2 business days", "Tuesday 7 October"),
        ("1 June 2025 - 3 March 2025", "90 days"),
        ("30 February 2025 + 1 day", None),
        ("1 / 0", None),
        ("(1 + 2", None),
        ("2 ** 999999999", None),
        ("__import__('os')", None),
    ],
)
def test_a_calculation_has_its_exact_result_or_none(calculation, result):
    assert calculated(calculation, TODAY) == result


def test_an_operand_must_come_from_somewhere():
    assert rests_on("40 * 0.9 / 2", "10% off 40")
    assert not rests_on("40 * 0.8", "10% off 40")


def test_a_period_keeps_its_unit():
    assert rests_on("May 12 + 28 days", "within 28 days of May 12")
    assert not rests_on("May + 28 months", "within 28 days of May 12")


@pytest.mark.parametrize(
    ("date_", "is_allowed"), [("March 3, 2025", True), ("3 March 2025", True), ("31 March 2025", False)]
)
def test_a_date_is_written_in_either_order_and_on_the_day_that_was_given(date_, is_allowed):
    assert bool(re.fullmatch(pattern_for("90 days from March 3, 2025"), f"{date_} + 90 days")) == is_allowed


def test_a_calculation_draws_on_the_asker_s_number_or_month():
    assert draws_on("2000 * 3", "for three quarters")
    assert draws_on("August + 3 months", "I did it in august")
    assert draws_on("1200 / 2", "I work 20 hours and not 40")
    assert not draws_on("10 August 2023 + 1 day", "it ends this Friday")


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("42p a mile, or 5p.", "0.42 a mile, or 0.05."),
        ("65.5 cents, 30 Cent or 8¢ a page", "0.655, 0.3 or 0.08 a page"),
        *((same, same) for same in ("1080p video at 5p.m. or 10:30pm", "20 per cent of £1.50 in 3 centres")),
    ],
)
def test_a_rule_in_pence_is_calculated_in_pounds(rule, expected):
    assert in_whole_units(rule) == expected
