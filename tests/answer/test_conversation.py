"""A follow-up becomes a question that stands alone, and a new subject is left as it is."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragctl import Notice, RefusedError, Turn, drain
from ragctl.answer.conversation import NO_ANSWER, resolved
from ragctl.answer.judging import Assessment
from ragctl.contract.timeline import Timeline
from ragctl.text.words import stems

DESIGNER = ("Who designed the Aquila pump?", "It was designed by Ingrid Halvorsen in 1987.")
TESLA = ("Where was Nikola Tesla born?", "Tesla was born in Smiljan.")
HOTEL = ("What is the hotel limit in Leeds?", "£95.")
VANS = ("How many vans are in Leeds?", "6")
FLOW = ("What is the flow of the AP-20?", "20 litres a minute.")
PASSAGES = (
    "The AP-20 has a flow of 20 litres a minute, and the AP-35 of 35.",
    "The warranty of the AP-20 is two years.",
    "The warranty of the boiler is five years.",
    "The canteen opens at noon.",
)


class Documents:
    def __init__(self, passages):
        self.passages = passages

    def search(self, text, count, effort, timeline):
        return [SimpleNamespace(labelled=p) for p in self.passages if stems(p) & stems(text)][:count]


class Judge:
    """It has no opinion, unless it is given a word to favour."""

    def __init__(self, favours="\0"):
        self.favours = favours

    def restating(self, said, questions):
        return [0.0 if self.favours in question else -20.0 for question in questions]

    def assess(self, question, text):
        return Assessment(3.0, 3.0, self.favours)


def turns(texts):
    return [Turn(("user", "assistant")[at % 2], text) for at, text in enumerate(texts)]


def read(*texts, passages=PASSAGES, judge=None):
    return drain(resolved(texts[-1], turns(texts[:-1]), Documents(passages), judge or Judge(), Timeline()))


@pytest.mark.parametrize(
    ("history", "followup", "expected"),
    [
        (DESIGNER, "How do I prime it?", "How do I prime the Aquila pump?"),
        (DESIGNER, "What is its pressure?", "What is the pressure of the Aquila pump?"),
        (DESIGNER, "and its price?", "What is the price of the Aquila pump?"),
        (DESIGNER, "Where was she born?", "Where was Ingrid Halvorsen born?"),
        (DESIGNER, "Who was her teacher?", "Who was the teacher of Ingrid Halvorsen?"),
        (DESIGNER, "What about the Borealis valve?", "Who designed the Borealis valve?"),
        (DESIGNER, "Who makes that pump?", "Who makes the Aquila pump?"),
        (DESIGNER, "Tell me more", "Tell me more about the Aquila pump."),
        (("How do I prime the pump?", NO_ANSWER), "Where is it made?", "Where is the pump made?"),
        (("Can I carry leave over?", "Yes."), "who approves that?", "who approves carrying leave over?"),
        (("Can I carry leave over?", "Yes."), "what about contractors?", "Can contractors carry leave over?"),
        (TESLA, "When did he die?", "When did Nikola Tesla die?"),
        (TESLA, "When?", "When was Nikola Tesla born?"),
        (HOTEL, "and York?", "What is the hotel limit in York?"),
        (HOTEL, "Sorry, I meant York", "What is the hotel limit in York?"),
        (HOTEL, "and in 2024?", "What is the hotel limit in Leeds in 2024?"),
        (("What is in the 2026 policy?", ""), "and in 2024?", "What is in the 2024 policy?"),
        (("What is the current rate?", ""), "and in 2024?", "What is the 2024 rate?"),
        (("What does ssh -L do?", ""), "and -R?", "What does ssh -R do?"),
        (VANS, "How many of them are electric?", "How many of the vans in Leeds are electric?"),
        (VANS, "How many are electric?", "How many vans in Leeds are electric?"),
        (VANS, "And how many are in York?", "How many vans are in York?"),
        (VANS, "And how many in York?", "How many vans are in York?"),
        (VANS, "How many lorries?", "How many lorries are in Leeds?"),
        (HOTEL, "Is it the same in York?", "What is the hotel limit in York?"),
        (("How fast does the pump run?", "900 rpm"), "Who designed it?", "Who designed the pump?"),
        ((*DESIGNER, "When?", "1987."), "Where was she born?", "Where was Ingrid Halvorsen born?"),
        (("Who signs for £500?", "A clerk."), "what about £9,000?", "Who signs for £9,000?"),
        (("What is the notice?", ""), "and during probation?", "What is the notice during probation?"),
        (VANS, "Which ones are electric?", "Which vans in Leeds are electric?"),
        (("Do we have tea or coffee?", "Both."), "Where are they kept?", "Where are tea and coffee kept?"),
        (FLOW, "and the larger one?", "What is the flow of the AP-35?"),
        (HOTEL, "and what was it in 2024?", "What is the hotel limit in Leeds in 2024?"),
        (
            ("Which pumps are blue?", "The AP-20 and the AP-50.", *FLOW),
            "and the larger one?",
            "What is the flow of the AP-50?",
        ),
        (FLOW, "What is the warranty?", "What is the warranty for the AP-20?"),
        ((*FLOW, "and the AP-35?", "35."), "Which is cheaper?", "Which is cheaper, AP-20 or AP-35?"),
        ((*HOTEL, "and York?", "£80."), "and in 2024?", "What is the hotel limit in York in 2024?"),
        ((*DESIGNER, "How heavy is it?", "9 kg."), "Is it loud?", "Is the Aquila pump loud?"),
        ((*DESIGNER, *TESLA), "When did he die?", "When did Nikola Tesla die?"),
    ],
)
def test_what_a_follow_up_refers_to_is_written_out(history, followup, expected):
    assert read(*history, followup) == expected


@pytest.mark.parametrize(
    "question",
    [
        "What is the capital of France?",
        "When does the canteen open?",
        "When did Tesla open his laboratory?",
        "What is a turbine and how does it work?",
        "Is it possible to encrypt the index?",
        "How long does it take to boil an egg?",
        "Which valve is the one that leaks?",
        "Who runs IT?",
        "And who discovered oxygen?",
        "parking permits",
        "Thanks!",
        "Wie schwer ist die Pumpe?",
    ],
)
def test_a_change_of_subject_is_left_alone(question):
    assert read(*DESIGNER, question) == question


def test_a_count_of_all_that_we_have_takes_no_place_from_the_last_question():
    passages = ["Type: Lorry; Site: Leeds", "Type: Lorry; Site: York"]
    assert read(*VANS, "How many lorries do we have?", passages=passages) == "How many lorries do we have?"


def test_among_three_models_none_is_taken_for_the_larger():
    assert "AP-" not in read(*FLOW, "and the larger one?", passages=["The flow of AP-20, AP-35 and AP-50."])


def test_the_judge_chooses_between_readings_that_grammar_allows():
    history = "How many desks do clerks get?", "One."
    assert read(*history, "and chairs?", judge=Judge("chairs do")) == "How many chairs do clerks get?"
    assert read(*history, "and managers?", judge=Judge("do managers")) == "How many desks do managers get?"


def test_in_a_quoted_row_the_person_is_the_one_that_was_asked_for():
    history = "Who manages the depot?", "Site: Dock Road; Manager: Ana Ruiz; Deputy: Tom Bell"
    assert read(*history, "When did she start?", judge=Judge("Ana Ruiz")) == "When did Ana Ruiz start?"


def test_a_whole_question_costs_no_search_and_no_model():
    question = "At what pressure does the Borealis valve open in winter?"
    history = turns([*HOTEL, "and York?", "£80."])
    assert drain(resolved(question, history, None, None, Timeline())) == question


def test_a_long_message_is_no_pattern_for_the_next():
    assert read("What is " + "the size of " * 900 + "it?", "9.", "and York?") == "and York?"


WORDS = "the it her they that one did is can I to Ada of and or why who how many what about ? , . pump 2024 AP-20 in"
SENTENCES = st.lists(st.sampled_from([*WORDS.split(), "", "the other", "it's"]), max_size=7).map(" ".join)


@given(st.tuples(*[SENTENCES] * 5))
def test_no_conversation_loses_the_question(texts):
    assert read(*texts).strip() or not texts[-1].strip()


def test_the_result_and_a_notice_show_how_it_was_read(pump, script, rag):
    events = []
    result = rag.ask("At what pressure does it run?", history=turns(DESIGNER), on_event=events.append)
    assert (result.question, result.abstained) == ("At what pressure does the Aquila pump run?", False)
    assert Notice(f"Read as: {result.question}") in events


def test_a_json_line_is_read_after_its_own_history_only(pump, script, cli, tmp_path):
    line = {"question": "At what pressure does it run?"}
    history = [{"question": DESIGNER[0], "answer": DESIGNER[1]}]
    (tmp_path / "in").write_text(f"{json.dumps(line | {'history': history})}\n{json.dumps(line)}\n")
    replies = cli("ask", "--batch", tmp_path / "in", "--jsonl", "--extractive").out.splitlines()
    assert [json.loads(reply)["question"] for reply in replies] == [
        "At what pressure does the Aquila pump run?",
        line["question"],
    ]


def test_a_refused_question_cannot_be_put_together_from_turns(pump, script, home, request):
    (home / "config.toml").write_text('refuse = ["price of the Aquila"]\n')
    with pytest.raises(RefusedError, match="refused"):
        request.getfixturevalue("rag").ask("What is its price?", history=turns(DESIGNER))
