"""What a summary keeps and leaves out, and which document a loose name means."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragctl import Notice, Progress
from ragctl.answer.strategies.summary.request import wanted_by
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


@pytest.mark.parametrize(
    ("question", "has", "lacks"),
    [
        ("Summarise the October ops meeting", "$18,000", "$900"),
        ("What happened at the operations meeting on 6 November?", "$900", "$18,000"),
        ("recap the latest ops minutes", "$900", "$18,000"),
        ("What was decided at the October meeting?", "$18,000", "Action"),
        ("What were the action items from the October meeting?", "Ben to order", "$18,000"),
        ("Summarise the stock count in the October minutes", "14 pallets", "forklift"),
        ("Summarise the October meeting in 12 words", "$18,000", "pallets"),
        ("Give me an overview of the travel policy", "$120", "$90 "),
        ("Summarise v1 of the travel policy", "$90", "$120"),
        ("Summarise the old travel policy", "$90", "$120"),
        ("Summarise the minutes about the missing pallets", "14 pallets", "$900"),
    ],
)
def test_a_loose_name_finds_its_document(question, has, lacks, ask_of):
    answer = ask_of(MINUTES | POLICIES, question).answer
    assert (has in answer, lacks in answer) == (True, False)


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("Summarise the March ops meeting", "No document is the March ops meeting."),
        ("Summarise the October finance meeting", "No document is"),
        ("Summarise v3 of the travel policy", "No document is"),
        ("Summarise the ops meeting", "any of 2 documents, such as ops-2025-11-06.md, ops-2025-10-09.md"),
    ],
)
def test_a_name_that_fits_no_document_or_several_is_declined(question, reason, ask_of):
    result = ask_of(MINUTES | POLICIES, question)
    assert (result.abstained, result.confidence, reason in result.reason) == (True, 0, True)


@pytest.mark.parametrize(
    "question", ["Summarise the late valves thread", "Summarise the emails about Corvex"]
)
@pytest.mark.parametrize("in_one_file", [False, True])
def test_a_thread_is_its_own_messages_in_order(question, in_one_file, ask_of):
    mailbox = {"inbox.mbox": "".join(f"From a@example.com Mon Mar  3 10:00:00 2025\n{m}\n" for m in THREAD)}
    files = mailbox if in_one_file else {f"{9 - n}.eml": message for n, message in enumerate(THREAD)}
    assert ask_of(files, question).answer.splitlines() == [
        "Ada, 2025-03-03: The valves from Corvex are 12 days late.",
        "Ben, 2025-03-05: They have offered a discount of 8%.",
    ]


def test_a_topic_is_followed_through_successive_minutes(ask_of):
    later = NOVEMBER.replace("Roof", "Forklift").replace("patch the roof", "insure the forklift")
    answer = ask_of(MINUTES | {"ops-2025-11-06.md": later}, "Summarise the forklift").answer
    assert answer.index("$18,000") < answer.index("$900")
    assert "pallets" not in answer


@pytest.mark.parametrize(
    "question",
    ["How do I write a summary of a meeting?", "Who took the minutes?", "Is there an overview of costs?"],
)
def test_an_ordinary_question_asks_for_no_summary(question):
    assert wanted_by(question) is None


def test_what_happened_somewhere_that_is_no_document_is_an_ordinary_question(ask_of):
    text = "# Hastings\n\nHastings has 9 piers.\n\n## Battle\n\nWhat happened at Hastings was a battle of 8 hours."
    assert "piers" not in ask_of({"hastings.md": text}, "What happened at Hastings?").answer
