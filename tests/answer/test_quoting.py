"""Where a read answer is, or is followed by, its source's own words."""

import pytest

RESET = """# Reset

Warning: a wrong key ruins the device.

{}

1. Unplug the device.
2. Hold the red key.
3. Plug it in again.
"""
FILLER = " ".join(f"Remark {n} is about something else entirely." for n in range(18))


def test_a_procedure_is_quoted_whole_with_its_warning_and_nothing_invented(read_of, script):
    script.plan, script.says = (
        {"task": "steps"},
        "1. Hold the red key.\n2. Press the green button on the device.",
    )
    result = read_of({"a.md": RESET.format(FILLER)}, "How do I reset the device?")
    assert result.answer.startswith("Warning: a wrong key ruins the device.")
    assert result.answer.endswith("1. Unplug the device.\n2. Hold the red key.\n3. Plug it in again.")
    assert all(statement.quoted for statement in result.statements)
    assert len(result.answer.split()) <= 120


def test_steps_from_memory_do_not_vouch_for_a_section_that_resembles_them(read_of, script):
    script.plan, script.says = (
        {"task": "steps"},
        "1. Hold the red key.\n2. Run resetctl --hard on the device.",
    )
    assert read_of({"a.md": RESET.format(FILLER)}, "How do I reset the device?").reason_code == "unsure"


def test_an_explanation_is_followed_by_the_rest_of_its_paragraph_alone(read_of, script):
    text = "# Seals\n\nA dry seal leaks within a day. Grease keeps it supple.\n\nLunch is at noon."
    script.plan, script.says = {"task": "explanation"}, "A dry seal soon leaks, within a day."
    assert (
        read_of({"a.md": text}, "Why does the seal leak?").answer
        == f"{script.says}\n\nGrease keeps it supple."
    )


def test_an_answer_that_one_sentence_holds_gets_no_more(read_of, script):
    text = "A dry seal leaks within a day, even in store. Grease keeps it supple."
    script.plan, script.says = {"task": "explanation"}, "A dry seal leaks within a day."
    assert read_of({"a.md": text}, "Why does the seal leak?").answer == script.says


def test_a_question_that_a_few_words_answer_gets_no_more(read_of, script):
    script.plan, script.says = {"task": "explanation"}, "The seal is on shelf 4."
    assert (
        read_of({"a.md": "The seal is on shelf 4. Grease keeps it supple."}, "Where is the seal?").answer
        == script.says
    )


def test_a_translated_procedure_stays_in_the_askers_language(read_of, script):
    script.plan = {"task": "steps", "language": "German", "searches": ["reset the device"]}
    script.says, script.points_at = "1. Halten Sie die rote Taste.", "Hold the red key."
    assert read_of({"a.md": RESET.format(FILLER)}, "Wie setze ich es zurück?").answer == script.says


def test_of_numbered_clauses_only_the_one_that_is_meant_is_quoted(read_of, script):
    other = "The provider sends its bills monthly. " * 6
    dispute = "A dispute over a charge is raised in writing. " + "Both sides then try to settle it soon. " * 4
    script.plan, script.says = {"task": "steps"}, "1. A dispute over a charge is raised in writing."
    answer = read_of({"a.md": f"1. {other}\n2. {dispute}\n3. {other}"}, "How is a charge disputed?").answer
    assert ("settle" in answer, "monthly" in answer) == (True, False)


def test_steps_that_have_headings_of_their_own_are_not_cut_to_one(read_of, script):
    text = "# Reset\n\n## Step 1\n\nUnplug the device.\n\n## Step 2\n\nHold the red key on the device."
    script.plan, script.says = {"task": "steps"}, "1. Unplug the device.\n2. Hold the red key on the device."
    answer = read_of({"a.md": text}, "What are the steps to reset the device?").answer
    assert answer == "Step 1\nUnplug the device.\n\nStep 2\nHold the red key on the device."


def test_long_steps_each_give_their_opening_and_their_warnings(read_of, script):
    text = (
        f"# Reset\n\n## Step 1: Power\n\nUnplug the device.\n\n{FILLER}\n\n### Old models\n\n{FILLER}\n\n"
        "Warning: the case stays live.\n\n## Step 2: Key\n\nHold the red key.\n\n## Cleaning\n\nUse a cloth."
    )
    script.plan, script.says = {"task": "steps"}, "1. Unplug the device."
    assert read_of({"a.md": text}, "How do I reset the device?").answer == (
        "Step 1: Power\nUnplug the device.\nWarning: the case stays live.\n\nStep 2: Key\nHold the red key.\n"
        "(Cut short: the source has more.)"
    )


def test_a_section_that_is_all_about_the_question_follows_whole(read_of, script):
    text = "# Why a seal leaks\n\nA dry seal leaks within a day.\n\nGrease it every month."
    script.plan, script.says = {"task": "explanation"}, "A dry seal soon leaks, within a day."
    assert read_of({"a.md": text}, "Why does the seal leak?").answer.endswith("\n\nGrease it every month.")


def test_a_step_that_the_question_names_is_quoted_alone(read_of, script):
    text = "# Setup\n\n## Step 1: Cable\n\nPlug it in.\n\n## Step 2: Hotspot\n\nStand near the phone. Join its network."
    script.plan, script.says = {"task": "steps"}, "1. Join the network of the phone."
    assert (
        read_of({"a.md": text}, "How do I use a hotspot?").answer == "Stand near the phone. Join its network."
    )


def test_the_steps_choose_the_section_and_not_what_leads_up_to_them(read_of, script):
    text = (
        "# About leaks\n\nA leaked password is a serious incident that you must report at once.\n\n"
        "# Reporting\n\n1. Mail the security desk.\n2. Describe the leaked password."
    )
    script.plan = {"task": "steps"}
    script.says = "A leaked password is a serious incident, so act at once:\n1. Mail the security desk."
    answer = read_of({"a.md": text}, "How do I report a leaked password?").answer
    assert answer == "1. Mail the security desk.\n2. Describe the leaked password."


def test_a_procedure_is_quoted_though_its_lead_in_is_invented_but_not_if_all_is(read_of, script):
    files, lead_in = {"a.md": RESET.format("")}, "Gladly, kindly follow these simple instructions:\n"
    script.plan, script.says = {"task": "steps"}, f"{lead_in}1. Unplug the device."
    assert read_of(files, "How do I reset the device?").answer.endswith("3. Plug it in again.")
    script.says = f"{lead_in}1. Telephone our friendly support hotline."
    assert read_of(files, "How do I reset the device?").abstained


@pytest.mark.parametrize(("count", "is_whole"), [(24, True), (200, False)])
def test_steps_that_were_not_read_are_quoted_too_unless_there_is_no_end_of_them(
    count, is_whole, read_of, script
):
    steps = [f"{n}. Tighten screw {n} of the frame by hand." for n in range(1, count + 1)]
    script.plan, script.says = {"task": "steps"}, steps[0]
    answer = read_of(
        {"a.md": "# Mounting\n\n" + "\n".join(steps)}, "mounting, screw 1", context_tokens=1
    ).answer
    assert answer.startswith(steps[0])
    assert (answer.endswith(steps[-1]), "Cut short" in answer) == (is_whole, not is_whole)
