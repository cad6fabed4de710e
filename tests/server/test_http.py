"""The HTTP server as OpenAI's own client sees it."""

import sys

import numpy as np
import openai
import pytest

import ragctl.server
from ragctl import RefusedError
from ragctl.models import DEFAULTS, Role
from ragctl.server import access
from ragctl.server.routes import MAX_BODY_BYTES, MAX_CHAT_BODY_BYTES, MAX_EMBEDDINGS_BODY_BYTES
from tests.scripted import STREAMED
from tests.server.conftest import QUESTION, says

CHAT = "/v1/chat/completions"


def test_an_answer_has_citations_and_usage_under_the_loaded_model(web, pump, script):
    script.doubt_quick_answers()
    reply = web.chat(QUESTION, temperature=0.7, max_tokens=100_000)
    assert reply.choices[0].message.content.startswith("The Aquila pump runs at 40 bar.")
    assert (reply.model, reply.choices[0].finish_reason) == (DEFAULTS[Role.GENERATOR], "stop")
    assert [(citation["path"], citation["lines"]) for citation in reply.citations] == [(str(pump), [5, 5])]
    assert reply.usage.total_tokens == reply.usage.prompt_tokens + reply.usage.completion_tokens
    assert reply.usage.completion_tokens > 0
    assert web.chat(QUESTION, max_completion_tokens=2).choices[0].finish_reason == "length"
    assert (reply.route, web.chat(QUESTION, extra_body={"effort": "quick"}).route) == ("read", "quick")


@pytest.mark.parametrize("question", [QUESTION, "How do I prime the pump?", "What is the capital of France?"])
def test_a_stream_adds_up_to_the_whole_answer(web, question):
    whole = web.chat(question)
    *chunks, usage = web.chat(question, stream=True, stream_options={"include_usage": True})
    assert (
        "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == whole.choices[0].message.content
    )
    assert [chunk.choices[0].finish_reason for chunk in chunks] == [None] * (len(chunks) - 1) + ["stop"]
    assert (chunks[-1].citations, usage.usage, usage.choices) == (whole.citations, whole.usage, [])


def test_an_abstention_says_so_and_gives_what_came_nearest(web, pump):
    reply = web.chat("What is the capital of France?")
    assert (reply.choices[0].message.content, reply.abstained, reply.citations) == (
        "The documents do not answer this question.",
        True,
        [],
    )
    assert reply.nearest[0]["path"] == str(pump)


def test_confidence_is_given_and_its_threshold_can_be_moved(web, script):
    reply = web.chat(QUESTION)
    assert (reply.confidence, reply.conflicts, reply.reason) == (script.confidence, [], None)
    *_, last = web.chat(QUESTION, stream=True, extra_body={"min_confidence": 0.99})
    assert (last.abstained, "0.99" in last.reason) == (True, True)
    with pytest.raises(openai.BadRequestError, match="min_confidence"):
        web.chat(QUESTION, extra_body={"min_confidence": 80})


def test_a_follow_up_uses_the_history(web, script):
    script.rewrites = QUESTION
    reply = web.chat(
        "Who designed the Aquila pump?",
        "Ingrid Halvorsen.",
        [{"type": "text", "text": "At what pressure does it run?"}],
    )
    assert (reply.question, reply.abstained) == (QUESTION, False)


def test_a_path_narrows_the_answer(web):
    assert web.chat(QUESTION, extra_body={"path": "*.pdf"}).abstained


def test_embeddings_agree_in_both_encodings_and_need_no_index(serve):
    create, texts = serve().openai.embeddings.create, [f"pump {n}" for n in range(20)]
    packed, plain = (
        create(model="any", input=texts),
        create(model="any", input=texts, encoding_format="float"),
    )
    vectors = np.array([item.embedding for item in packed.data])
    np.testing.assert_allclose(vectors, [item.embedding for item in plain.data])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)
    assert create(model="any", input=texts[17]).data[0].embedding == packed.data[17].embedding
    assert (packed.model, packed.usage.prompt_tokens >= 40) == (DEFAULTS[Role.EMBEDDER], True)


def test_a_full_batch_of_embeddings_is_taken(serve):
    texts = [
        f"pump {n}".ljust(4000) for n in range(2048)
    ]  # LangChain's default chunk; spaces are quick to embed
    assert len(serve().openai.embeddings.create(model="any", input=texts).data) == 2048


def test_models_health_and_search(web, cli):
    names = [model.id for model in web.openai.models.list()]
    assert names == [DEFAULTS[Role.GENERATOR], DEFAULTS[Role.EMBEDDER]]
    assert web.openai.models.retrieve("gpt-4o").id == names[0]
    assert web.get("/healthz").json()["status"] == "ok"
    found = web.post("/search", json={"query": "frost", "k": 2}).json()
    assert found["hits"] == cli("query", "frost", "-k", 2, "--json").json["hits"] != []


@pytest.mark.parametrize("stream", [False, True])
def test_a_failure_before_the_answer_has_its_own_status(serve, stream):
    with pytest.raises(openai.InternalServerError) as raised:
        serve().chat(QUESTION, stream=stream)
    assert (raised.value.status_code, raised.value.code) == (503, "no_index")


def test_bad_requests_get_errors_in_openai_s_shape(web):
    big = b" " * (MAX_BODY_BYTES + 1)
    cases = [
        (CHAT, {"content": b"{"}, 400, "bad_request"),
        (CHAT, {"content": b'{"messages": [{"role": "user", "content": "\\ud800"}]}'}, 400, "bad_request"),
        (CHAT, {"json": {"messages": []}}, 400, "bad_request"),
        (CHAT, {"json": {"messages": says("a", "b")}}, 400, "bad_request"),
        (CHAT, {"json": {"messages": says(" ")}}, 400, "empty_query"),
        (CHAT, {"json": {"messages": says("a"), "n": 2}}, 400, "bad_request"),
        (CHAT, {"content": b" " * (MAX_CHAT_BODY_BYTES + 1)}, 413, "body_too_large"),
        ("/search", {"content": big}, 413, "body_too_large"),
        ("/search", {"content": iter([big])}, 413, "body_too_large"),  # chunked, so with no declared length
        ("/v1/embeddings", {"json": {"input": [[1, 2]]}}, 400, "bad_request"),
        ("/v1/embeddings", {"content": b" " * (MAX_EMBEDDINGS_BODY_BYTES + 1)}, 413, "body_too_large"),
        ("/v1/embeddings", {"json": {"input": "a" * (2 << 20)}}, 400, "bad_request"),
        ("/v1/embeddings", {"json": {"input": []}}, 400, "bad_request"),
        ("/v1/embeddings", {"json": {"input": "a", "dimensions": 3}}, 400, "bad_request"),
        ("/search", {"json": {"query": "a", "k": 0}}, 400, "bad_option"),
        ("/nowhere", {}, 404, "not_found"),
        ("/healthz", {}, 405, "method_not_allowed"),
    ]
    for path, options, status, code in cases:
        response = web.post(path, **options)
        error = response.json()["error"]
        assert (response.status_code, error["code"], error["type"]) == (status, code, "invalid_request_error")


def test_a_bug_is_reported_without_the_text_that_caused_it(web, script, caplog):
    script.on_score = lambda query: {}[query]
    with pytest.raises(openai.InternalServerError) as raised:
        web.chat(QUESTION)
    assert raised.value.code == "bug"
    assert "KeyError" in caplog.text
    assert "Aquila" not in caplog.text


def test_a_failure_in_mid_stream_is_an_error_event(web, script):
    script.doubt_quick_answers()
    script.says = STREAMED

    def fail_late(written):
        if written == len(script.chat.encode(script.says)):
            raise RefusedError("model_damaged", "It broke.")

    script.on_step = fail_late
    stream = web.chat("How do I store the pump?", stream=True)
    with pytest.raises(openai.APIError, match="It broke"):
        list(stream)


def test_rewriting_does_not_hide_a_refused_question(pump, script, serve, home):
    (home / "config.toml").write_text('refuse = ["break it"]')
    with pytest.raises(openai.PermissionDeniedError):
        serve().chat(QUESTION, "40 bar.", "How do I break it?")


def test_foreign_hosts_and_origins_are_refused(serve):
    web = serve(hosts=["Docs.test"])

    def status(**headers):
        return web.get("/healthz", headers=headers).status_code

    assert {status(host=name) for name in ("localhost:1", "[::1]:1", "127.0.0.1", "docs.test:80")} == {200}
    assert {status(host=name) for name in ("other.test", "localhost.other.test", "[", "")} == {403}
    assert [status(origin=o) for o in ("http://localhost:3000", "https://other.test", "null")] == [
        200,
        403,
        403,
    ]


def test_a_token_guards_every_route_but_health_even_on_loopback(serve):
    web = serve(token="s3cret")
    assert web.openai.models.list().data
    for path in ("/metrics", "/v1/models", "/search", CHAT):
        for given in (b"", b"Bearer wrong", b"Basic s3cret", b"Bearer \xe9"):
            assert web.get(path, headers={"authorization": given}).status_code == 401
    with pytest.raises(openai.AuthenticationError):
        web.openai.with_options(api_key="wrong").models.list()


def test_serve_refuses_what_it_cannot_do_safely(cli, monkeypatch):
    def code(*flags):
        return cli("serve", "--json", *flags).json["error"]["code"]

    assert code("--http", "localhost") == code("--http", "70000") == "bad_option"
    assert code("--mcp") == code("--allow-host", "a") == "usage"
    with access.listen("0", None, [])[0] as taken:
        assert code("--http", taken.getsockname()[1]) == "cannot_listen"
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "ragctl.server.http")
    monkeypatch.delattr(ragctl.server, "http")
    assert code("--http", "0") == "missing_extra"
