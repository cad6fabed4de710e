"""The newest word wins, and the older one is shown."""

import os
from pathlib import Path

import pytest

QUESTION = "What is the meal allowance?"
MINUTES = {
    "minutes-2024-03-04.md": "The meal allowance is 30 euros.",
    "minutes-2024-06-03.md": "The meal allowance is now set at 35 euros.",
}


def names(citations):
    return [Path(citation.path).name for citation in citations]


def mail(day, subject, text):
    return f"From: a@example.com\nTo: b@example.com\nSubject: {subject}\nDate: {day} Nov 2024 09:00 +0000\n\n{text}\n"


@pytest.fixture(autouse=True)
def finds_amounts(script):
    script.finds = r"\d+ (?:euros|November)"


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("travel-2023.md", "travel-2024.md"),
        ("travel v9.md", "travel v10.md"),
        ("travel-old.md", "travel.md"),
        ("minutes-2024-03-04.md", "minutes-2024-06-03.md"),
    ],
)
def test_the_newer_version_answers_whatever_the_files_times(older, newer, ask_of, put):
    os.utime(put(newer, "The meal allowance is now set at 35 euros."), (1e9, 1e9))
    result = ask_of({older: "The meal allowance is 30 euros."}, QUESTION)
    assert ("35 euros" in result.answer, names(result.citations)) == (True, [newer])
    assert [(c.n, Path(c.path).name, c.quote) for c in result.conflicts] == [
        (2, older, "The meal allowance is 30 euros.")
    ]


@pytest.mark.parametrize("when", ["in March", "on 4 March 2024"])
def test_a_question_that_names_a_date_gets_that_version(when, ask_of, script):
    script.score = lambda query, passages: [5.0] * len(passages)
    result = ask_of(MINUTES, f"What was the meal allowance {when}?")
    assert ("30 euros" in result.answer, names(result.conflicts)) == (True, ["minutes-2024-06-03.md"])


def test_the_last_mail_of_a_thread_answers(ask_of):
    thread = {
        "first.eml": mail(4, "Order 7741", "Order 7741 will be delivered on 20 November."),
        "answer.eml": mail(8, "Re: Order 7741", "Sorry, it will now be delivered on 27 November."),
    }
    result = ask_of(thread, "When will order 7741 be delivered?")
    assert "27 November" in result.answer
    assert [(c.date, "20 November" in c.quote) for c in result.conflicts] == [("2024-11-04", True)]


def test_versions_that_agree_do_not_conflict(ask_of):
    result = ask_of({name: text.replace("35", "30") for name, text in MINUTES.items()}, QUESTION)
    assert (names(result.citations), result.conflicts) == (["minutes-2024-06-03.md"], [])


def test_a_newer_version_that_is_silent_does_not_win(ask_of, script):
    script.odds = lambda text: 3.0 if "euros" in text else -5.0
    result = ask_of(
        MINUTES | {"minutes-2024-06-03.md": "A meal was had."}, "What is the meal allowance in euros?"
    )
    assert ("30 euros" in result.answer, result.conflicts) == (True, [])


def test_versions_may_disagree_on_yes_or_no(ask_of):
    files = {"leave-2023.md": "Interns do not get paid leave.", "leave-2024.md": "Interns get paid leave."}
    result = ask_of(files, "Do interns get paid leave?")
    assert (result.answer.startswith("Yes"), names(result.conflicts)) == (True, ["leave-2023.md"])


@pytest.mark.parametrize(
    "pair",
    [
        ("site-1.md", "site-2.md"),
        ("travel-norway-2023.md", "travel-spain-2024.md"),
        ("norway/travel.md", "spain/travel.md"),
    ],
)
def test_files_with_like_names_are_not_versions(pair, ask_of):
    result = ask_of(dict(zip(pair, MINUTES.values(), strict=True)), QUESTION)
    assert (result.abstained, result.conflicts) == (False, [])


def test_the_terminal_shows_both_with_their_dates(ask_of, cli, docs):
    ask_of(MINUTES, QUESTION)
    older, newer = (docs / name for name in MINUTES)
    assert cli("ask", QUESTION).out.splitlines() == [
        "The meal allowance is now set at 35 euros. [1]",
        "",
        f"[1] {newer}:1  (2024-06-03)",
        "",
        "Another version says otherwise:",
        f"[2] {older}:1  (2024-03-04)",
        "    The meal allowance is 30 euros.",
    ]
