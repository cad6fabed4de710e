"""What is drafted for a fact, a yes or no and an explanation, and how much of an entry is shown."""

import pytest

from ragctl.answer.quick import explanation
from tests.conftest import PUMP

FAULTS = """| code | meaning | remedy |
| --- | --- | --- |
| E03 | no power | Check the fuses. |
| E04 | sensor fault | Reseat the plug. |
"""
FILLER = "Our workshop has long been proud of its tidy benches. "


def test_a_fact_is_its_sentence(ask_of):
    result = ask_of({"a.txt": f"{FILLER * 2}The pump runs at 40 bar. {FILLER}"}, "At what does the pump run?")
    assert result.answer == "The pump runs at 40 bar."


def test_a_sentence_keeps_its_antecedent(ask_of, script):
    script.finds = "Ingrid Halvorsen"
    answer = ask_of({"pump.md": PUMP}, "Who designed it in 1987?").answer
    assert answer.startswith("The Aquila pump runs at 40 bar. It was designed")


def test_a_row_is_quoted_with_its_column_names_and_without_its_neighbour(ask_of, script):
    script.finds, script.says = "sensor fault", "E04 means no power."
    result = ask_of({"pump.md": FAULTS}, "pump shows E04")
    assert all(part in result.answer for part in ("E04", "meaning: sensor fault", "Reseat the plug"))
    assert ("fuses" in result.answer, result.usage.completion_tokens) == (False, 0)
    assert result.citations[0].lines == (4, 4)


def test_a_description_is_shown_with_its_term(ask_of):
    page = (
        "<dl><dt>--retries</dt><dd>Attempts made, by default 3.</dd><dt>--wait</dt><dd>Seconds, 9.</dd></dl>"
    )
    answer = ask_of({"a.html": f"<html><body>{page}</body></html>"}, "default attempts").answer
    assert answer == "--retries: Attempts made, by default 3."


@pytest.mark.parametrize(("verdict", "verb"), [("Yes", "get"), ("No", "do not get")])
def test_yes_or_no_leads_and_the_deciding_sentence_follows(verdict, verb, ask_of, script):
    script.says = "Yes, contractors get paid holiday."
    result = ask_of({"a.txt": f"Contractors {verb} paid holiday."}, "Do contractors get paid holiday?")
    assert result.answer == f"{verdict}. Contractors {verb} paid holiday."
    assert result.usage.completion_tokens == 0


def test_yes_or_no_is_declined_if_the_judge_cannot_tell(ask_of, script):
    script.yes = lambda text: 0.0
    assert ask_of({"a.txt": "Contractors get paid holiday."}, "Do contractors get paid holiday?").abstained


def test_an_explanation_is_one_entry(ask_of):
    result = ask_of({"pump.md": PUMP}, "How should I store the pump?")
    assert result.answer == "Store the pump in a dry room. Drain it before the first frost."


def test_an_explanation_is_trimmed_to_the_point(ask_of):
    text = f"{'We do it. ' * 25}A seal leaks when grit scores the shaft. {'So do we. ' * 25}"
    answer = ask_of({"a.txt": text}, "Why does a seal leak?").answer
    assert "A seal leaks when grit scores the shaft." in answer
    assert len(answer.split()) <= explanation.WORDS < len(text.split())


@pytest.mark.parametrize("question", ["How do I align the shaft?", "How do I turn screw number 30?"])
def test_a_procedure_longer_than_a_chunk_is_whole(question, ask_of):
    steps = [f"{n}. Turn screw number {n} by a quarter." for n in range(1, 41)]
    result = ask_of({"a.md": "To align the shaft:\n\n" + "\n".join(steps)}, question)
    assert [line for line in result.answer.splitlines() if line] == ["To align the shaft:", *steps]
    assert len(result.citations) > 1


def test_a_lead_in_brings_the_definitions_that_it_introduces(ask_of):
    terms = "<dl><dt>eco</dt><dd>Slow.</dd><dt>boost</dt><dd>Fast.</dd></dl>"
    page = f"<html><body><p>The pump has these modes:</p>{terms}</body></html>"
    answer = ask_of({"a.html": page}, "Which modes does the pump have?").answer
    assert [line for line in answer.splitlines() if line][1:] == ["eco: Slow.", "boost: Fast."]


def test_a_second_hop_follows_a_name(ask_of, script):
    files = {
        "a.md": "# Aquila\n\nThe Aquila pump was designed by Ingrid Halvorsen.\n",
        "b.md": "# Ingrid Halvorsen\n\nShe was born in the town of Bergen.\n",
    }
    script.finds, question = "Bergen", "In which town was the person who designed the Aquila pump born?"
    one, two = (ask_of(files, question, hops=hops) for hops in (1, 2))
    assert ("Bergen" in one.answer, "Bergen" in two.answer) == (False, True)
    assert [citation.heading for citation in two.citations] == ["Ingrid Halvorsen", "Aquila"]


@pytest.mark.parametrize(("other", "route"), [("Ingrid Halvorsen", "read"), ("Astrid Moe", "quick")])
def test_a_quote_that_stops_short_of_the_entry_it_names_is_not_sure(other, route, ask_of, script):
    files = {
        "a.md": "# Aquila\n\nThe Aquila pump was designed by Ingrid Halvorsen in Oslo.\n",
        "b.md": f"# {other}\n\nShe was born in the town of Bergen.\n",
    }
    script.finds, script.odds = "Oslo", lambda text: -3.0 if "Bergen" in text else 3.0
    question = "In which town was the designer of the Aquila pump born?"
    assert ask_of(files, question, effort="quick").answer.endswith("in Oslo.")
    assert ask_of(files, question, effort="auto").route == route


def test_a_long_list_has_every_item_in_brief(ask_of):
    names = ["amber", "beryl", "coral", "denim", "ebony", "flint", "garnet", "hazel"]
    items = [f"- The {name} mode suits thin fluids. {FILLER * 3}" for name in names]
    text = "The pump has these modes:\n\n" + "\n".join(items)
    answer = ask_of({"a.md": text}, "What are the modes of the pump?").answer
    assert [name for name in names if f"The {name} mode" in answer] == names
    assert len(answer.split()) <= explanation.WORDS


def test_the_label_does_not_choose_the_sentence(ask_of, script):
    script.finds = "nothing"
    text = f"# Aquila pump\n\nThe Aquila pump is blue. {'So it is. ' * 45}Drain it before a frost."
    assert "Drain it before a frost." in ask_of({"a.md": text}, "Aquila pump in frost").answer


def test_the_judge_passes_over_likelier_entries_that_lack_the_answer(ask_of, script):
    files = {f"{n}.txt": f"The pump pressure is shown on gauge {n}." for n in range(5)}
    script.odds = lambda text: 3.0 if "40 bar" in text else -6.0
    result = ask_of(files | {"z.txt": "The pump runs at 40 bar."}, "What is the pump pressure?")
    assert result.answer == "The pump runs at 40 bar."


def test_the_judge_reads_no_further_than_a_sure_entry(ask_of, script):
    read = []
    script.odds = lambda text: read.append(text) or 3.0
    ask_of({"a.txt": "The pump pressure is 40 bar.", "b.txt": "The pump is blue."}, "pump pressure")
    assert read
    assert not any("blue" in text for text in read)
