import pytest

from ragctl.bench.datasets import Question
from ragctl.bench.verdicts import Verdict, shares, verdict

SHORT = Question("1", "How much does it move?", ("1,200 litres",))
PATTERNS = Question("2", "When is it due?", kind="fact", must=(r"27 Nov",), must_not=(r"20 Nov",))
YES_OR_NO = Question("3", "Is it paid?", ("no",), kind="yesno")
LONG = Question("4", "Why do seals leak?", ("Seals leak when grit scores the shaft.",), kind="long")
NONE = Question("5", "Who is Zeus?", unanswerable=True, kind="unanswerable")


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        (SHORT, "It moves 1200 Litres.", "right"),
        (SHORT, "It moves 11200 litres.", "wrong"),
        (SHORT, "It moves 1200 litres" + " and so on" * 20, "buried"),
        (SHORT, None, "declined"),
        (PATTERNS, "On 27\nNovember.", "right"),
        (PATTERNS, "On 20 November or 27 November.", "wrong"),
        (YES_OR_NO, "No. It is unpaid.", "right"),
        (YES_OR_NO, "Yes, there is no pay.", "wrong"),
        (LONG, "Grit scores it.", "right"),
        (LONG, "Seals leak.", "wrong"),
        (NONE, None, "rightly declined"),
        (NONE, "A god.", "wrong"),
    ],
)
def test_verdict(question, answer, expected):
    assert verdict(question, answer) == expected


def test_each_share_is_of_its_own_questions():
    judged = [
        (SHORT, Verdict.RIGHT),
        (SHORT, Verdict.BURIED),
        (NONE, Verdict.WRONG),
        (NONE, Verdict.RIGHTLY_DECLINED),
    ]
    assert shares(judged) == {"right": [1, 0], "declined": [0, 1], "wrong": [0, 0, 1, 0]}
