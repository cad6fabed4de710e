"""A follow-up becomes a question that stands alone, and a new subject is left as it is."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragctl import Turn
from ragctl.answer.conversation import NO_ANSWER, standalone
from tests.server.conftest import QUESTION, says

DESIGNER = ("Who designed the Aquila pump?", "It was designed by Ingrid Halvorsen in 1987.")
TESLA = ("Where was Nikola Tesla born?", "Tesla was born in Smiljan.")
NORMANS = ("When did the Normans conquer England?", "In 1066.")


def rewritten(*texts):
    return standalone([Turn(*message.values()) for message in says(*texts)])


@pytest.mark.parametrize(
    ("history", "followup", "expected"),
    [
        (DESIGNER, "How do I prime it?", "How do I prime the Aquila pump?"),
        (DESIGNER, "What is its pressure?", "What is the Aquila pump's pressure?"),
        (DESIGNER, "What is the price of it?", "What is the price of the Aquila pump?"),
        (DESIGNER, "Where was she born?", "Where was Ingrid Halvorsen born?"),
        (DESIGNER, "Who was her teacher?", "Who was Ingrid Halvorsen's teacher?"),
        (DESIGNER, "What about the Borealis valve?", "Who designed the Borealis valve?"),
        ((QUESTION, "40 bar."), "Who designed it?", "Who designed the Aquila pump?"),
        ((QUESTION, "40 bar."), "And in winter?", "At what pressure does the Aquila pump run in winter?"),
        (("How do I prime the pump?", NO_ANSWER), "How do I store it?", "How do I store the pump?"),
        (
            ("What is photosynthesis?", "A process."),
            "Where does it occur?",
            "Where does photosynthesis occur?",
        ),
        (TESLA, "When did he die?", "When did Nikola Tesla die?"),
        (TESLA, "When?", "When was Nikola Tesla born?"),
        (("Who was Tesla?", "A rival of Edison."), "When did he die?", "When did Tesla die?"),
        (("Who discovered oxygen?", "Scheele."), "What is its mass?", "What is oxygen's mass?"),
        (("What is the capital of Peru?", "It is Lima."), "How old is it?", "How old is Lima?"),
        (("Who won Super Bowl 50?", "Denver."), "Who was the MVP?", "Who was the MVP of Super Bowl 50?"),
        (NORMANS, "Who led them?", "Who led the Normans?"),
        ((*DESIGNER, "How heavy is it?", "9 kg."), "Is it loud?", "Is the Aquila pump loud?"),
        ((*DESIGNER, *TESLA), "When did he die?", "When did Nikola Tesla die?"),
    ],
)
def test_what_a_follow_up_refers_to_is_written_out(history, followup, expected):
    assert rewritten(*history, followup) == expected


@pytest.mark.parametrize(
    "question",
    [
        "What is the capital of France?",
        "When did Tesla open his laboratory?",
        "What is a turbine and how does it work?",
        "Is it possible to encrypt the index?",
        "How long does it take to boil an egg?",
        "Which valve is the one that leaks?",
        "Who runs IT?",
        "And who discovered oxygen?",
    ],
)
def test_a_change_of_subject_is_left_alone(question):
    assert rewritten(*DESIGNER, question) == question


@given(
    st.lists(
        st.lists(
            st.sampled_from(["the", "it", "her", "did", "Ada", "of", "and", "why", "?", "", "pump"])
        ).map(" ".join),
        min_size=3,
        max_size=3,
    )
)
def test_no_conversation_loses_the_question(texts):
    assert rewritten(*texts).strip() or not texts[-1].strip()


@pytest.mark.real_models
def test_follow_ups_on_the_real_models(real_home, pump, serve):
    web = serve()
    assert "40 bar" in web.chat(*DESIGNER, "At what pressure does it run?").choices[0].message.content
    assert web.chat(*DESIGNER, "What is the capital of France?").abstained
