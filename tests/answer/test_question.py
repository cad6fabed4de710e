import pytest

from ragctl.answer.question import Question, is_foreign


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Do contractors get paid holiday?", True),
        ("can i paint the casing", True),
        ("I am a contractor. Am I insured?", True),
        ("Isn't the casing sealed?", True),
        ("Can you tell me how to prime it?", False),
        ("Is the Aquila a pump or a press?", False),
        ("If it leaks, what do I do?", False),
        ("pump shows E04", False),
    ],
)
def test_yes_or_no(text, expected):
    assert Question(text, {}).is_yes_or_no is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Wie hoch ist der Druck?", True),
        ("¿Cuál es la presión de la bomba?", True),
        ("Какое давление у насоса?", True),
        ("ポンプの圧力は？", True),
        ("Who is Ögedei?", False),
        ("What is the population of Los Angeles?", False),
        ("café opening hours", False),
        ("pump pressure", False),
    ],
)
def test_foreign(text, expected):
    assert is_foreign(text) is expected


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("what does curl -k do?", "-k", True),
        ("what does curl -K do?", "-k", False),
        ("what does --keep do?", "-k", False),
        ("what is --retry-delay", "--retry", False),
        ("default of maxauthtries.", "MaxAuthTries", True),
        ("where is sshd.conf", "sshd", False),
    ],
)
def test_a_name_is_spelt_out_only_as_a_word_of_its_own(text, name, expected):
    assert Question(text, {}).spells_out(name) is expected
