"""Retrieval during the answer. Overlap is shown with barriers: a test that needs it would otherwise time out."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ragctl import AskRequest, Notice, Retrieval, Statement, drain
from ragctl.answer.evidence import hop
from ragctl.contract.timeline import CancelledError, Timeline
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.generation.load import load_generator
from ragctl.runtime.generation.transcript import Transcript
from ragctl.search.searcher import Searcher
from tests.logits import Reference

QUESTION = "How do I clean the intake filter?"
FIRST = "Brush the intake filter clean with some warm water."
# It has no word of the question, so only the answer's words find it.
LATER = "The brush dries in deep shade near trees."
PATIENCE = 30


@pytest.fixture
def ask(put, docs, script, rag, monkeypatch):
    put("a.txt", FIRST), put("b.txt", LATER)
    rag.index(docs, keyword_only=True)
    script.says, script.on_search = f"{FIRST} {LATER}", lambda query: None
    script.score = lambda query, passages: [10.0] * len(passages)
    search = Searcher.search

    def watched(searcher, query, *arguments):
        script.on_search(query)
        return search(searcher, query, *arguments)

    monkeypatch.setattr(Searcher, "search", watched)

    monkeypatch.setenv("RAGCTL_EFFORT", "read")

    def ask(on_event=None, **options):
        defaults = {"interval": 16, "staleness": 8, "hops": 1, "effort": "read"}
        return drain(rag.stream(AskRequest(QUESTION, **defaults | options)), on_event)

    return ask


def is_windowed(query):
    return query != QUESTION


def test_new_evidence_enters_at_a_sentence_end_and_is_cited(ask, script):
    result = ask()
    assert result.answer == script.says
    assert [citation.quote for citation in result.citations] == [FIRST, LATER]
    assert [(r.at_token, r.new_evidence) for r in result.retrievals[:3]] == [(0, 1), (24, 1), (40, 0)]
    prompt = script.prompts[-1]
    assert prompt.index(LATER) < prompt.index(QUESTION) < prompt.index(script.says)


def test_an_entry_that_the_first_search_passed_over_is_not_let_in(ask, script, put, docs, rag):
    later = "The filter dries in deep shade near trees."
    put("b.txt", later)
    rag.index(docs, keyword_only=True)
    script.says = f"{FIRST} {later}"
    result = ask(context_tokens=1)
    assert (result.answer, len(result.evidence)) == (FIRST, 1)


def test_late_evidence_must_be_as_relevant_as_that_in_hand(ask, script):
    script.score = lambda query, passages: [9.0 if LATER in passage else 10.0 for passage in passages]
    assert ask().answer == FIRST


def test_without_it_the_second_sentence_has_no_support(ask):
    result = ask(retrieval=Retrieval.ONCE)
    assert (result.answer, len(result.retrievals)) == (FIRST, 1)


def test_retrieval_runs_while_tokens_are_decoded(ask, script):
    meeting = threading.Barrier(2, timeout=PATIENCE)
    waits = iter([meeting.wait])
    script.on_search = lambda query: is_windowed(query) and next(waits, lambda: None)()
    script.on_step = lambda written: written == 20 and meeting.wait()
    events = []
    assert ask(events.append).retrievals[1].new_evidence == 1
    assert not any(isinstance(event, Notice) and event.warning for event in events)


@pytest.mark.parametrize(("retrieval", "due"), [(Retrieval.PIPELINED, 24), (Retrieval.SYNC, 16)])
def test_decoding_stands_at_the_due_token_until_a_slow_retrieval_ends(retrieval, due, ask, script):
    quick = ask(retrieval=retrieval)
    arrived, steps, seen = threading.Event(), [], []

    def step(written):
        steps.append(written)
        if written == due:
            arrived.set()

    def search(query):
        if is_windowed(query) and not seen:
            seen.append((arrived.wait(PATIENCE), query, steps[-1]))

    script.on_step, script.on_search = step, search
    slow = ask(retrieval=retrieval)
    assert seen == [(True, f"{QUESTION} {FIRST[:16]}", due)]
    assert (slow.answer, slow.usage) == (quick.answer, quick.usage)


def test_an_answer_that_ends_before_the_interval_retrieves_nothing_more(ask, script):
    queries = []
    script.on_search = queries.append
    assert len(ask(interval=200).retrievals) == 1
    assert not any(map(is_windowed, queries))


def test_a_failed_retrieval_warns_and_the_answer_goes_on(ask, script):
    def search(query):
        if is_windowed(query):
            raise OSError("the disk is gone")

    script.on_search, events = search, []
    assert ask(events.append).answer == FIRST
    assert [e for e in events if isinstance(e, Notice) and e.warning and "the disk is gone" in e.message]


def test_closing_the_stream_or_cancelling_stops_the_work(ask, script, rag):
    stream = rag.stream(AskRequest(QUESTION, effort="read"))
    next(event for event in stream if isinstance(event, Statement))
    stream.close()
    assert script.decoders[-1].closed
    cancelled, steps = threading.Event(), []
    script.on_step = lambda written: (steps.append(written), written == 5 and cancelled.set())
    with pytest.raises(CancelledError):
        drain(rag.stream(AskRequest(QUESTION, effort="read"), cancelled))
    assert max(steps) == 5


def test_stats_draws_the_stages(ask, cli):
    drawn = cli("ask", QUESTION, "--interval", 16, "--stats").err
    assert all(f"\n{stage} " in drawn for stage in ("rerank", "prefill", "decode", "prefetch"))


@pytest.mark.real_models
@pytest.mark.parametrize("engine", ["ort", "genai"])
def test_on_the_real_model_adding_evidence_equals_a_fresh_prompt(engine, real_generator, monkeypatch):
    chat, engine = ChatTokenizer(real_generator), load_generator(real_generator, Compute(2), engine)
    prefix, closing = chat.frame("Answer from the text.")
    question = chat.encode("\nWhere does the filter dry?") + closing
    first, later, written = map(chat.encode, (FIRST, f" {LATER}", "The filter dries in the"))
    with ThreadPoolExecutor(1) as pool:
        decoder = engine.start(256, prefix)
        transcript = Transcript(decoder, 0, 256, pool, Timeline())
        transcript.add(first + question)
        for token in written:
            transcript.catch_up()
            transcript.add([token])
        stale = transcript.catch_up()  # from a cache that lacks the later evidence
        transcript.insert(len(prefix + first), later)
        fresh = transcript.catch_up()
    prompt = [*prefix, *first, *later, *question, *written]
    assert decoder.tokens == prompt
    reference = Reference(real_generator, monkeypatch)
    assert reference.error(fresh, prompt) < 1
    assert reference.error(stale, prompt) > 5


LINKED = {
    "pump.md": "# Aquila\n\nThe Aquila pump was designed by Brightwater.",
    "firm.md": "# Brightwater\n\nIts founder came from Tromsø.",
}


@pytest.mark.parametrize(("retrieval", "is_read"), [("pipelined", True), ("sync", True), ("once", False)])
def test_what_the_best_passage_names_is_looked_up_and_read(retrieval, is_read, read_of, script):
    script.says = "Its founder came from Tromsø."
    question = "Which town did the founder of the Aquila pump's designer come from?"
    result = read_of(LINKED, question, retrieval=Retrieval(retrieval), context_tokens=1)
    assert (result.answer == script.says, len(result.evidence)) == (is_read, 1 + is_read)


def test_that_look_up_runs_while_the_first_evidence_is_read(read_of, script, monkeypatch):
    meeting, follow, run = threading.Barrier(2, timeout=PATIENCE), hop.follow, Transcript._run

    def reading(transcript, unread):
        if script.chat.decode(unread).startswith("Document:"):
            meeting.wait()
        return run(transcript, unread)

    monkeypatch.setattr(hop, "follow", lambda *arguments: (meeting.wait(), follow(*arguments))[1])
    monkeypatch.setattr(Transcript, "_run", reading)
    script.says = "The Aquila pump was designed by Brightwater."
    assert read_of(LINKED, "Who designed the Aquila pump?").answer == script.says
