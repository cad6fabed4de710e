"""What a summary keeps and leaves out, quoted or written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragctl import Notice, Progress
from ragctl.service import summarizing

CHATTER = "Members talked at some length about the weather, the biscuits and the state of the corridor. "
OCTOBER = f"""# Operations meeting, 9 October 2025

Present: Ada, Ben, Cy
Apologies: Di

## Previous minutes

The minutes of the last meeting were approved.

## Forklift

{CHATTER * 3}Ben has three quotes. The committee agreed to buy a forklift for $18,000.

Action: Ben to order the forklift by 20 October.

## Stock count

{CHATTER.replace("weather", "parking") * 3}The count found 14 pallets missing.

## Close

The next meeting is on 6 November. The meeting closed at 11:00.
"""
NOVEMBER = "# Operations meeting, 6 November 2025\n\n## Roof\n\nIt was decided to patch the roof for $900.\n"
MINUTES = {"ops-2025-10-09.md": OCTOBER, "ops-2025-11-06.md": NOVEMBER}
POLICIES = {
    f"travel-v{n}.md": f"# Travel policy\n\nHotels are capped at ${cap} a night.\n"
    for n, cap in ((1, 90), (2, 120))
}


def mail(sender, day, subject, body):
    date = f"{day} Mar 2025 10:00:00 +0000"
    return f"From: {sender} <a@example.com>\nTo: b@example.com\nDate: {date}\nSubject: {subject}\n\n{body}\n"


THREAD = [
    mail(
        "Ada", 3, "Late valves", "Hi Ben,\n\nThe valves from Corvex are 12 days late.\n\nKind regards,\nAda"
    ),
    mail("Cy", 4, "Car park", "The car park is shut for 2 days."),
    mail("Ben", 5, "Re: Late valves", "They have offered a discount of 8%."),
]


@pytest.fixture(autouse=True)
def quoted_unless_told(home, monkeypatch):
    monkeypatch.setenv("RAGCTL_EFFORT", "quick")


def flat(text):
    return " ".join(text.split())


def test_decisions_actions_and_figures_come_before_chatter_and_boilerplate(put, rag):
    answer = rag.summarize(put("ops.md", OCTOBER), words=27).answer
    assert answer.splitlines() == [
        "The committee agreed to buy a forklift for $18,000. Action: Ben to order the forklift by 20 October.",
        "Stock count: The count found 14 pallets missing.",
    ]


def test_boilerplate_is_left_out_even_where_there_is_room(put, rag):
    answer = rag.summarize(put("ops.md", OCTOBER), words=1000).answer
    assert answer.count("the weather") == 1
    assert not [
        word for word in ("Present", "Apologies", "approved", "next meeting", "closed") if word in answer
    ]


def test_every_sentence_is_the_words_of_the_lines_that_it_cites(put, rag):
    result = rag.summarize(put("ops.md", OCTOBER))
    assert len(result.statements) >= 4
    for statement in result.statements:
        (citation,) = (result.citations[n - 1] for n in statement.citations)
        first, last = citation.lines
        assert flat(statement.text).endswith(flat(citation.quote))
        assert citation.quote in "\n".join(OCTOBER.splitlines()[first - 1 : last])


def test_no_summary_is_longer_than_was_asked(put, rag):
    path = put("ops.md", OCTOBER)

    @given(st.integers(1, 70))
    def holds(words):
        assert 0 < len(rag.summarize(path, words=words).answer.split()) <= words

    holds()


def test_a_sentence_that_leans_on_another_brings_it_along(put, rag):
    text = f"{CHATTER}The boiler is old. It costs $4,000 a year to run."
    assert (
        rag.summarize(put("a.txt", text), words=14).answer
        == "The boiler is old. It costs $4,000 a year to run."
    )


def test_a_long_manual_is_given_by_its_opening_and_its_chapters(put, rag):
    names = ["Installing", "Wiring", "Priming", "Running", "Cleaning", "Repairing", "Storing", "Recycling"]
    chapters = (
        f"## {name}\n\n"
        + "".join(f"### {name} {n}\n\n{f'Turn screw {n} by hand until it stops. ' * 9}\n\n" for n in range(9))
        for name in names
    )
    opening = "The Aquila is a pump for deep wells and flooded cellars."
    text = f"# Aquila manual\n\nCopyright 2020 by its makers and all their heirs.\n\n{opening}\n\n{''.join(chapters)}"
    result = rag.summarize(put("aquila.md", text))
    assert result.answer.startswith(opening)
    assert result.answer.endswith(f"Sections: {'; '.join(names)}.")
    assert len(result.statements[-1].citations) == len(names)


def test_a_long_table_is_described(put, rag):
    rows = "".join(f"A{n},{'Laptop' if n % 3 else 'Tablet'}\n" for n in range(30))
    assert (
        "has 30 rows: Tag; Type (Laptop, Tablet)."
        in rag.summarize(put("assets.csv", f"Tag,Type\n{rows}")).answer
    )


def test_a_folder_is_summed_up_by_file_with_progress_and_says_what_is_left_out(put, docs, rag):
    for name, text in MINUTES.items():
        put(name, text)
    events = []
    lines = rag.summarize(docs, on_event=events.append).answer.splitlines()
    assert [line.partition(":")[0] for line in lines] == list(MINUTES)
    assert [e.done for e in events if isinstance(e, Progress) and e.stage == "summarising"] == [0, 1, 2]
    rag.summarize(docs, words=12, on_event=events.append)
    assert "leaves out 1 of 2" in [e for e in events if isinstance(e, Notice)][-1].message


def test_nothing_to_say_exits_1_and_too_many_files_exit_2(put, docs, cli, monkeypatch):
    outcome = cli("summarize", put("a.txt", "Kind regards,\nAda"))
    assert (outcome.code, outcome.out.strip()) == (1, "There is no text to summarise.")
    put("b.txt", NOVEMBER)
    monkeypatch.setattr(summarizing, "MAX_DOCUMENTS", 1)
    outcome = cli("summarize", docs)
    assert (outcome.code, "over 1 documents" in outcome.err) == (2, True)


def test_a_file_that_cannot_be_read_is_named_once(put, cli):
    assert cli("summarize", put("junk.docx", b"\x00\x01 x")).err.count("junk.docx") == 1


def test_past_the_limit_entries_are_sampled_and_that_is_said(put, rag, monkeypatch):
    monkeypatch.setattr(summarizing, "MAX_ENTRIES", 10)
    text = "".join(f"## Room {n}\n\nRoom {n} was painted for ${n + 100}.\n\n" for n in range(40))
    events = []
    result = rag.summarize(put("rooms.md", text), words=1000, on_event=events.append)
    assert len(result.statements) == 10
    assert any("one in 4" in event.message for event in events if isinstance(event, Notice))


def test_a_written_summary_keeps_only_what_the_document_bears_out(put, script, rag):
    true = "A forklift will be bought for $18,000."
    script.says = (
        f"{true}\nThe count found 41 pallets missing.\nZeus chaired it.\nBen will order the forklift."
    )
    result = rag.summarize(put("ops.md", OCTOBER), effort="auto")
    assert (result.route, result.answer) == (
        "read",
        script.says.replace("41", "14").replace("Zeus chaired it.\n", ""),
    )
    assert "agreed to buy a forklift" in result.citations[0].quote
    assert rag.summarize(put("ops.md", OCTOBER), words=21, effort="read").answer == true


def test_a_statement_that_the_generator_will_not_confirm_is_left_out(put, script, rag):
    script.says = "Ben will order the forklift.\nThe committee talked about pallets and a forklift."
    script.confirms = lambda question: "talked" not in question
    assert rag.summarize(put("ops.md", OCTOBER), effort="read").answer == "Ben will order the forklift."


def test_where_nothing_written_holds_the_summary_is_quoted(put, script, rag):
    script.says = "Zeus chaired it."
    result = rag.summarize(put("ops.md", OCTOBER), effort="read")
    assert (result.route, "$18,000" in result.answer) == ("quick", True)


def test_a_question_has_the_generator_pick_the_document_and_read_that_alone(read_of, script):
    script.plan, script.picks = {"task": "summary"}, ["ops-2025-11-06.md"]
    script.says = "The roof will be patched for $900."
    result = read_of(MINUTES | POLICIES, "recap the latest ops meeting")
    assert (result.answer, result.citations[0].path.endswith("11-06.md")) == (script.says, True)
    _, listing, reading = script.prompts
    assert listing.index("11-06.md") < listing.index("10-09.md")
    assert "forklift" not in reading


def test_a_thread_is_read_in_its_order(read_of, script):
    script.plan, script.picks = {"task": "summary"}, ["9.eml", "7.eml"]
    script.says = "The valves from Corvex are 12 days late."
    read_of({f"{9 - n}.eml": message for n, message in enumerate(THREAD)}, "Summarise the late valves thread")
    assert script.prompts[-1].index("12 days") < script.prompts[-1].index("8%")


def test_with_no_document_picked_it_is_read_as_any_question(read_of, script):
    script.plan, script.says = {"task": "summary"}, "The count found 14 pallets missing."
    assert read_of(MINUTES, "Summarise the stock count").answer == script.says
    assert "\n\nSummarise the stock count" in script.prompts[-1]
