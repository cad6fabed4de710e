"""What is made of the generator's rewriting of a follow-up."""

import pytest

from ragctl import Notice, Turn

LEAVE = {"leave.md": "# Leave\n\nA primary caregiver gets 16 weeks of leave. Any other parent gets 6 weeks."}
EARLIER = "How much leave does a primary caregiver get?"
HISTORY = (Turn("system", "Be kind."), Turn("user", EARLIER), Turn("assistant", "16 weeks."))


def test_it_is_asked_as_it_was_rewritten_and_that_is_said(ask_of, script):
    script.rewrites, events = "How much leave does any other parent get?", []
    result = ask_of(LEAVE, "and the other one?", effort="auto", history=HISTORY, on_event=events.append)
    assert (result.question, Notice(f"Read as: {script.rewrites}") in events) == (script.rewrites, True)
    assert script.prompts[0].startswith(f"User: {EARLIER}\nAssistant: 16 weeks.\nUser: and the other one?")


@pytest.mark.parametrize(
    ("follow_up", "rewritten"),
    [
        ("and if I'm not one?", "How much leave do I get as a primary caregiver?"),
        ("and in 2024?", "How much leave does a primary caregiver get?"),
        ("and last year?", "How much leave did a primary caregiver get in 2025?"),
        ("and under HR-12?", "How much leave is there under HR-21 and 12?"),
    ],
)
def test_a_rewriting_that_loses_or_invents_something_exact_is_not_used(follow_up, rewritten, ask_of, script):
    script.rewrites = rewritten
    assert ask_of(LEAVE, follow_up, effort="auto", history=HISTORY).question == f"{EARLIER} {follow_up}"


def test_with_no_generator_it_is_asked_as_it_stands_with_a_warning(ask_of, script):
    events = []
    result = ask_of(LEAVE, "and the other one?", history=HISTORY, on_event=events.append)
    assert (result.question, script.model) == ("and the other one?", None)
    assert any(isinstance(event, Notice) and event.warning for event in events)


def test_a_system_message_alone_is_no_conversation(ask_of, script):
    assert ask_of(LEAVE, EARLIER, effort="auto", history=HISTORY[:1]).route == "quick"
    assert script.model is None
