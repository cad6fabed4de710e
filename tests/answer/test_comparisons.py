"""Things side by side, and two versions of a document."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragctl.answer.strategies.compare.request import Asks, comparison_in
from ragctl.answer.strategies.compare.scales import amount_in

BY_ROW = """| Model | Flow (l/min) | Weight | Price | Colour |
| --- | --- | --- | --- | --- |
| KP-300 | 95 | 12 kg | $1,200 | blue |
| KP-350 | 140 | 15 kg | $950 | blue |
"""
BY_COLUMN = """| | KP-300 | KP-350 |
| --- | --- | --- |
| Flow (l/min) | 95 | 140 |
| Weight | 12 kg | 15 kg |
| Price | $1,200 | $950 |
| Colour | blue | blue |
"""
PROPERTIES = "# {} pump\n\n- Flow (l/min): {}\n- Weight: {} kg\n- Price: ${}\n- Colour: blue\n"
LAYOUTS = {
    "rows": {"pumps.md": BY_ROW},
    "columns": {"pumps.md": BY_COLUMN},
    "sheets": {
        "a.md": PROPERTIES.format("KP-300", 95, 12, "1,200"),
        "b.md": PROPERTIES.format("KP-350", 140, 15, 950),
    },
}
WORDS = "which is the or and vs than more , : 's A1 -x compare of how do differ"
POLICY = (
    "# Travel policy\n\n## Hotels\n\nHotels are capped at ${} a night.\n\n"
    "## Meals\n\nMeals are paid in full.\n\n{}\n"
)
VERSIONS = {
    "travel-2024.md": POLICY.format(90, "## Phones\n\nRoaming calls get refunded."),
    "travel-2026.md": POLICY.format(120, "## Trains\n\nBook second class."),
}


@pytest.mark.parametrize(
    ("question", "asks", "sides", "context", "aspect"),
    [
        ("Which has the higher flow, KP-300 or KP-350?", Asks.WHICH, ("KP-300", "KP-350"), "", "flow"),
        ("KP-300 or KP-350: which is cheaper?", Asks.WHICH, ("KP-300", "KP-350"), "", "price"),
        ("Was revenue higher in March or June?", Asks.WHICH, ("March", "June"), "", "revenue"),
        (
            "Which is faster, the Stride 500 or the 700?",
            Asks.WHICH,
            ("Stride 500", "Stride 700"),
            "",
            "speed",
        ),
        ("Is Holt's pool longer than Eden's?", Asks.WHETHER, ("Holt", "Eden"), "", "pool length"),
        ("How much heavier is the A1 than the A2?", Asks.HOW_MUCH, ("A1", "A2"), "", "weight"),
        ("ssh -L vs -R", Asks.CONTRAST, ("-L", "-R"), "ssh", ""),
        (
            "Compare the Gold, Silver and Bronze plans",
            Asks.CONTRAST,
            ("Gold", "Silver", "Bronze"),
            "plans",
            "",
        ),
        ("How does notice differ for staff and agents?", Asks.CONTRAST, ("staff", "agents"), "", "notice"),
    ],
)
def test_a_question_gives_its_sides_and_its_respect(question, asks, sides, context, aspect):
    found = comparison_in(question, lambda phrase: False)
    assert (found.asks, found.sides, found.context, found.aspect) == (asks, sides, context, aspect)


@pytest.mark.parametrize(
    "question",
    [
        "Can I carry over more than 5 days?",
        "Is the pump louder than 60 dB?",
        "Who won Roe vs Wade?",
        "How do I compare two files?",
        "Should I use tape or glue?",
        "Which pump is the cheapest?",
    ],
)
def test_an_ordinary_question_is_no_comparison(question):
    assert comparison_in(question, lambda phrase: False) is None


@given(st.lists(st.sampled_from(WORDS.split())))
def test_any_wording_gives_distinct_sides_or_none(words):
    found = comparison_in(" ".join(words), lambda phrase: True)
    assert found is None or (
        len(set(found.sides)) == len(found.sides) > 1 and all(map(str.strip, found.sides))
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_fields_are_compared_however_they_are_laid_out(layout, ask_of):
    def lines(question):
        return ask_of(LAYOUTS[layout], question).answer.splitlines()

    assert lines("Which has the higher flow, KP-300 or KP-350?") == [
        "KP-350 has the higher flow.",
        "KP-300: Flow (l/min): 95",
        "KP-350: Flow (l/min): 140",
    ]
    assert lines("Which is cheaper, KP-300 or KP-350?")[0] == "KP-350 is cheaper."
    assert lines("Is the KP-300 heavier than the KP-350?")[0] == "No."
    assert lines("What is the price difference between KP-300 and KP-350?")[0] == "The difference is $250."
    assert lines("KP-300 vs KP-350") == [
        "KP-300: Flow (l/min): 95; Weight: 12 kg; Price: $1,200",
        "KP-350: Flow (l/min): 140; Weight: 15 kg; Price: $950",
    ]


def test_each_side_is_cited_and_the_verdict_cites_both(ask_of):
    result = ask_of(LAYOUTS["rows"], "Which has the higher flow, KP-300 or KP-350?")
    assert [statement.citations for statement in result.statements] == [(1, 2), (1,), (2,)]
    assert [citation.lines for citation in result.citations] == [(3, 3), (4, 4)]


@pytest.mark.parametrize(
    ("one", "other"), [("900 g", "2 kg"), ("$40 a month", "$90 a year"), ("3-5 kg", "4 kg")]
)
def test_amounts_in_different_units_get_no_verdict(one, other, ask_of):
    files = {"a.csv": f"Model,Rating,Colour\nA1,{one},red\nA2,{other},blue\n"}
    answer = ask_of(files, "Which has the higher rating, A1 or A2?").answer
    assert answer.splitlines() == [f"A1: Rating: {one}", f"A2: Rating: {other}"]


def test_a_field_that_only_shares_a_word_with_the_respect_is_not_taken(ask_of, script):
    script.confidence = 0.1
    assert ask_of(LAYOUTS["rows"], "Which has the longer flow pipe, KP-300 or KP-350?").abstained


def test_a_missing_side_is_named(ask_of):
    result = ask_of(LAYOUTS["rows"], "Which is heavier, KP-300 or KP-900?")
    assert (result.abstained, result.reason) == (True, "Nothing was found on KP-900.")


def test_of_two_price_lists_the_newer_is_compared(ask_of):
    files = {
        f"prices-{year}.csv": f"Plan,Price\nGold,${gold}\nSilver,$20\n"
        for year, gold in ((2026, 10), (2024, 30))
    }
    assert ask_of(files, "Which is cheaper, Gold or Silver?").answer.startswith("Gold is cheaper.")


def test_options_are_given_by_their_own_entries_in_their_own_case(ask_of):
    terms = {"-l": "Names the user.", "-L": "Forwards a local port.", "-R": "Forwards a remote port."}
    page = "".join(f"<dt>{term}</dt><dd>{text}</dd>" for term, text in terms.items())
    answer = ask_of({"ssh.html": f"<html><body><dl>{page}</dl></body></html>"}, "ssh -L vs -R").answer
    assert answer.splitlines() == ["-L: Forwards a local port.", "-R: Forwards a remote port."]


def test_figures_in_prose_are_compared(ask_of, script):
    text = "# Sites\n\n## Mill\n\nMill has 34 people.\n\n## Dock\n\nDock has 21 people.\n"
    answer = ask_of({"sites.md": text}, "Which has fewer people, Mill or Dock?").answer
    assert answer.splitlines() == ["Dock has fewer people.", "Mill has 34 people.", "Dock has 21 people."]


def test_a_sentence_about_both_is_given_once_and_one_figure_of_it_decides_nothing(ask_of):
    text = "A patch has a price of 48 euros and a new roof a price of 310 euros."
    assert ask_of({"roof.txt": text}, "Which is cheaper, a patch or a roof?").answer == text


@pytest.mark.parametrize(
    ("text", "value", "measure"),
    [
        ("$1,200", 1200, "$"),
        ("-20 °C", -20, "°C"),
        ("£7,500 Water", 7500, "£"),
        ("KP-300 at 9 bars", 9, "bar"),
    ],
)
def test_an_amount_has_its_sign_and_its_unit(text, value, measure):
    amount = amount_in(text)
    assert (amount.value, amount.measure) == (Decimal(value), measure)


@pytest.mark.parametrize(
    "question",
    [
        "What changed between the 2024 and 2026 travel policy?",
        "How does the new travel policy differ from the old one?",
        "What's new in the travel policy?",
    ],
)
def test_two_versions_give_the_statements_that_differ(question, ask_of):
    result = ask_of(VERSIONS, question)
    assert result.answer.splitlines() == [
        "From travel-2024.md to travel-2026.md:",
        "Hotels are capped at $120 (was $90) a night.",
        "Trains: Book second class. (added)",
        "Phones: Roaming calls get refunded. (removed)",
    ]
    cited = [result.citations[n - 1].path for n in result.statements[1].citations]
    assert sorted(path[-7:-3] for path in cited) == ["2024", "2026"]


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("Has the hotel cap gone up?", "Yes."),
        ("Has the hotel cap decreased?", "No."),
        ("Have meals changed since 2024?", "No.\nNo change"),
        ("How did the hotel cap change between 2024 and 2026?", "From"),
    ],
)
def test_a_change_in_one_respect_leaves_out_the_others(question, opening, ask_of):
    answer = ask_of(VERSIONS, question).answer
    assert (answer.startswith(opening), "Trains" in answer) == (True, False)


def test_revisions_may_be_lettered_and_a_negation_is_a_change(ask_of):
    files = {"Pool rules rev A.txt": "Floats are allowed.", "Pool rules rev B.txt": "Floats are not allowed."}
    answer = ask_of(files, "What changed between rev A and rev B of the pool rules?").answer
    assert answer.endswith("Floats are not allowed. (was: Floats are allowed.)")


def test_a_changed_verb_gives_the_old_sentence_whole(ask_of):
    files = {"plan-2024.txt": "The roof budget is $80.", "plan-2026.txt": "The roof budget rose to $95."}
    answer = ask_of(files, "What changed between the 2024 and 2026 plan?").answer
    assert answer.endswith("The roof budget rose to $95. (was: The roof budget is $80.)")


def test_a_version_that_does_not_exist_is_declined_with_those_that_do(ask_of):
    result = ask_of(VERSIONS, "What changed between the 2019 and 2026 travel policy?")
    assert (result.abstained, result.reason.endswith("travel-2024.md, travel-2026.md.")) == (True, True)


def test_many_changes_are_cut_and_counted(ask_of):
    files = {
        f"fees-v{v}.csv": "Item,Fee\n" + "".join(f"item{n},${n + 100 * v}\n" for n in range(60))
        for v in (1, 2)
    }
    answer = ask_of(files, "What changed in the fees?").answer
    assert len(answer.split()) <= 120
    assert answer.endswith(f"And {60 - answer.count('(was')} more changes.")


def test_how_to_make_changes_is_no_question_about_versions(ask_of):
    files = {
        name: f"{text}\n## Bookings\n\nTo make changes to a hotel, ring us.\n"
        for name, text in VERSIONS.items()
    }
    assert ask_of(files, "How do I make changes to a hotel?").answer == "To make changes to a hotel, ring us."
