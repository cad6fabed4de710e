"""Several users at once: interleaving, isolation, the queue's bound, cancellation and draining."""

import json
import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import openai
import pytest

from ragctl import CancelledError, IndexRequest, Progress, drain
from ragctl.bench import load
from ragctl.config import load_settings
from ragctl.runtime.generation.transcript import Transcript
from ragctl.server import local
from ragctl.service import Service
from ragctl.service.admission import Admission
from tests.server.conftest import PATIENCE, QUESTION, says, started, until


@pytest.fixture
def users():
    with ThreadPoolExecutor(8) as pool:
        yield pool


def head_and_body(**options):
    body = json.dumps({"messages": says(QUESTION), **options}).encode()
    head = f"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    return head.encode(), b"\r\n" + body


def connect(web):
    return socket.create_connection(("127.0.0.1", web.base_url.port), PATIENCE)


def test_a_short_question_overtakes_an_answer_in_progress(web, script, brake, users):
    script.says = "Store the pump in a dry room."
    long = users.submit(web.chat, "How do I store the pump?")
    assert brake.holds_one()
    script.confidence = 0.95
    assert "40 bar" in web.chat(QUESTION).choices[0].message.content
    assert not long.done()
    brake.released.set()
    assert "dry room" in long.result().choices[0].message.content


def test_only_an_answer_that_ran_alone_teaches_the_performance_model(web, script, brake, users, home):
    earlier = users.submit(web.chat, QUESTION)
    assert brake.holds_one()
    script.on_step = lambda written: None
    web.chat(QUESTION)
    brake.released.set()
    earlier.result()
    assert not list(home.glob("performance/*"))
    web.chat(QUESTION)
    assert list(home.glob("performance/*"))


def test_each_answer_beyond_the_first_borrows_a_core_until_any_one_ends(web, script, brake, users):
    lent = []

    @contextmanager
    def lend_core():
        lent.append("out")
        yield
        lent.append("back")

    script.lend_core = lend_core
    first = users.submit(web.chat, QUESTION)
    assert (brake.holds_one(), lent) == (True, [])
    script.on_step = lambda written: None
    web.chat(QUESTION)
    assert lent == ["out", "back"]
    brake.released.set()
    first.result()
    web.chat(QUESTION)
    assert lent == ["out", "back"]


@pytest.mark.real_models
def test_answers_decoded_in_lockstep_equal_those_decoded_alone(real_home, pump, serve, users, monkeypatch):
    web, questions = serve(), [QUESTION, "Who designed the Aquila pump?"]

    def answer(question):
        reply = web.chat(question, extra_body={"effort": "read", "min_confidence": 0})
        return reply.choices[0].message.content, reply.citations, reply.usage

    alone = [answer(question) for question in questions]
    together, met, write = threading.Barrier(2, timeout=PATIENCE), [], Transcript._run

    def in_lockstep(transcript, unread):
        if met.count(threading.current_thread()) < 2 and len(unread) == 1:
            together.wait()
            met.append(threading.current_thread())
        return write(transcript, unread)

    monkeypatch.setattr(Transcript, "_run", in_lockstep)
    assert list(users.map(answer, questions)) == alone
    assert (len(met), alone[0][2] != alone[1][2]) == (4, True)


def test_one_user_s_words_never_enter_another_s_prompt(web, script, users):
    script.doubt_quick_answers()
    together = threading.Barrier(3, timeout=PATIENCE)
    script.on_step = lambda written: written or together.wait()
    secrets = ["4711", "5822", "6933"]
    list(users.map(web.chat, [f"{QUESTION} {secret}" for secret in secrets]))
    prompts = [prompt for prompt in script.prompts if "Document:" in prompt]
    seen = [[secret for secret in secrets if secret in prompt] for prompt in prompts]
    assert sorted(filter(None, seen)) == [[secret] for secret in secrets]


def test_past_the_bound_requests_are_refused_and_none_is_lost(pump, serve, brake, users, cli):
    web = serve(concurrency=1, queue=2)
    admitted = [users.submit(web.chat, QUESTION) for _ in range(3)]
    until(lambda: web.metric("ragctl_queue_depth", queue="answer") == 2)
    with pytest.raises(openai.RateLimitError) as raised:
        web.chat(QUESTION, stream=True)
    assert (raised.value.code, raised.value.response.headers["retry-after"]) == ("queue_full", "1")
    with local.serving(web.dispatcher.service, web.dispatcher):
        assert cli("ask", QUESTION).code == 4
    assert web.post("/search", json={"query": "frost"}).json()["hits"]
    brake.released.set()
    assert [future.result().abstained for future in admitted] == [False] * 3
    assert [web.metric("ragctl_requests_total", kind="ask", outcome=o) for o in ("ok", "refused")] == [3, 2]


def test_turns_go_by_arrival_and_a_cancelled_request_leaves_the_line(users):
    admission, order = Admission(1, 3), []
    cancels, waiters = [threading.Event() for _ in range(3)], []

    def take(n):
        with admission.turn(cancels[n]):
            order.append(n)

    with admission.turn(threading.Event()):
        for n in range(3):
            waiters.append(users.submit(take, n))
            until(lambda: admission.waiting == len(waiters))
        cancels[1].set()
        assert isinstance(waiters[1].exception(PATIENCE), CancelledError)
    admission.wait_until_idle()
    assert order == [0, 2]


@pytest.mark.parametrize("stream", [False, True])
def test_a_disconnect_cancels_the_answer(web, script, brake, monkeypatch, stream):
    cancels, ask = [], Service.run
    monkeypatch.setattr(Service, "run", lambda *given: (cancels.extend(given[2:]), ask(*given))[1])
    with connect(web) as link:
        link.sendall(b"".join(head_and_body(stream=stream)))
        assert brake.holds_one()
    assert cancels[0].wait(PATIENCE)
    brake.released.set()
    until(lambda: web.metric("ragctl_requests_total", kind="ask", outcome="cancelled") == 1)
    assert (brake.steps, script.decoders[-1].closed) == ([0], True)


def test_answers_go_on_while_the_index_is_being_written(web, rag, put, cli):
    put("valve.md", "The Borealis valve opens at 7 bar.")
    answers = []

    def in_mid_run(event):
        if (
            isinstance(event, Progress) and not answers and cli("index").code == 4
        ):  # the writer holds its lock
            answers.append(web.chat(QUESTION).answer)

    drain(rag.stream(IndexRequest()), in_mid_run)
    assert answers == ["The Aquila pump runs at 40 bar."]
    assert "7 bar" in web.chat("When does the Borealis valve open?").choices[0].message.content


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send SIGTERM")
def test_sigterm_finishes_what_was_accepted_and_the_log_holds_no_text(pump, process):
    with started("--no-token") as web:
        server = web.process
        assert process("query", "frost").code == 0
        assert web.metric("ragctl_requests_total", kind="query", outcome="ok") == 1
        head, body = head_and_body()
        with connect(web) as link, link.makefile("rb") as replies:
            link.sendall(head + b"Expect: 100-continue\r\n\r\n")
            assert b"100" in replies.readline()
            server.send_signal(signal.SIGTERM)
            until(lambda: is_closed(web))
            link.sendall(body.lstrip())
            assert b'"chat.completion"' in replies.read()
        assert (server.wait(PATIENCE), server.stderr.read()) == (0, "")


def is_closed(web):
    try:
        connect(web).close()
    except ConnectionError:
        return True
    return False


def test_the_load_benchmark_accounts_for_every_request(pump):
    report = drain(load.run(Service(load_settings()), [QUESTION, " "], clients=(1, 3), requests=4, soak=5))
    counts = [
        [row[key] for key in ("clients", "answered", "refused", "failed", "lost")] for row in report.rows
    ]
    assert counts[:2] == [[1, 2, 0, 2, 0], [3, 2, 0, 2, 0]]
    assert [(row["phase"], row["sent"]) for row in report.rows[2:]] == [(f"soak {n}", 1) for n in range(1, 6)]
    assert all(row["resident_mb"] > 0 for row in report.rows)


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send SIGTERM")
def test_sigterm_does_not_wait_for_the_models(pump, cli, monkeypatch):
    finished = []

    def fetch_slowly(service):
        signal.raise_signal(signal.SIGTERM)
        finished.append(True)
        yield from ()

    monkeypatch.setattr("ragctl.service.asking.warm_up", fetch_slowly)
    before = signal.getsignal(signal.SIGTERM)
    try:
        assert (cli("serve").code, finished) == (130, [])
    finally:
        signal.signal(signal.SIGTERM, before)
