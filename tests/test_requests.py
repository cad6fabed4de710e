from dataclasses import replace

import pytest

from ragctl import AskRequest, InputError
from ragctl.contract.requests import Effort, Mode, QueryRequest, Retrieval, SummarizeRequest

CHOICES = [
    (AskRequest("Why?"), "retrieval", Retrieval.ONCE),
    (AskRequest("Why?"), "effort", Effort.READ),
    (SummarizeRequest(("a.md",)), "effort", Effort.QUICK),
    (QueryRequest("Why?"), "mode", Mode.KEYWORD),
]


@pytest.mark.parametrize(("made", "name", "member"), CHOICES)
def test_a_choice_may_be_given_as_its_word_and_no_other_word_is_taken(made, name, member):
    assert getattr(replace(made, **{name: member.value}), name) is member
    with pytest.raises(InputError, match=f"The {name} is 'never'"):
        replace(made, **{name: "never"})


def test_the_api_names_a_mode_that_is_none(rag):
    with pytest.raises(InputError, match="The mode is 'never'"):
        rag.query("Why?", mode="never")
