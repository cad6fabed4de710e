import pytest

from ragctl import AskRequest, InputError
from ragctl.contract.requests import Effort, Mode, QueryRequest, Retrieval, SummarizeRequest

CHOICES = [
    (AskRequest, "retrieval", Retrieval.ONCE),
    (AskRequest, "effort", Effort.READ),
    (SummarizeRequest, "effort", Effort.QUICK),
    (QueryRequest, "mode", Mode.KEYWORD),
]


@pytest.mark.parametrize(("kind", "name", "member"), CHOICES)
def test_a_choice_may_be_given_as_its_word_and_no_other_word_is_taken(kind, name, member):
    assert getattr(kind("x", **{name: member.value}), name) is member
    with pytest.raises(InputError, match=f"The {name} is 'never'"):
        kind("x", **{name: "never"})
