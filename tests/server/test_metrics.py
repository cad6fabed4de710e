"""What `/metrics` reports, and what it never does."""

import itertools
import sys
from types import SimpleNamespace

import psutil

from ragctl.contract.timeline import Timeline
from ragctl.runtime.providers import hardware
from tests.server.conftest import QUESTION


def test_requests_are_counted_and_their_text_is_not(web, script, docs, monkeypatch):
    script.doubt_quick_answers()
    ticks = itertools.count()
    monkeypatch.setattr(Timeline, "now", lambda _: next(ticks) / 1000)  # the scripted model takes no time
    usage = web.chat(QUESTION).usage
    web.chat("What is the capital of France?", extra_body={"effort": "quick"})
    web.openai.embeddings.create(model="quokka", input="quokka")
    assert web.metric("ragctl_requests_total", kind="ask", outcome="ok") == 2
    assert web.metric("ragctl_abstentions_total") == 1
    assert web.metric("ragctl_tokens_total", phase="decode") == usage.completion_tokens
    assert web.metric("ragctl_tokens_per_second_count", phase="decode") == 1
    stages = {"queue": 2, "rerank": 2, "prefill": 1, "decode": 1}
    assert {
        name: web.metric("ragctl_stage_seconds_count", kind="ask", stage=name) for name in stages
    } == stages
    assert web.metric("process_resident_memory_bytes") > 0
    text = web.get("/metrics").text
    assert [word for word in ("Aquila", "France", "quokka", "pump", str(docs)) if word in text] == []


def test_the_index_is_read_at_each_scrape(serve, put, docs, rag):
    web = serve()
    assert (web.metric("ragctl_index_up"), web.metric("ragctl_index_age_seconds")) == (0, None)
    put("a.txt", "quokka")
    rag.index(docs, keyword_only=True)
    assert (web.metric("ragctl_index_up"), web.metric("ragctl_index_pending_chunks")) == (1, 1)
    rag.index()
    assert web.metric("ragctl_index_pending_chunks") == 0
    assert web.metric("ragctl_index_age_seconds") is not None


def test_sensors_appear_only_where_the_machine_reports_them(serve, monkeypatch):
    web = serve()
    monkeypatch.delattr(psutil, "sensors_temperatures", raising=False)
    monkeypatch.setattr(hardware, "_NVIDIA_SMI", ["no-such-program"])
    assert "temperature" not in web.get("/metrics").text
    chips = {"coretemp": [SimpleNamespace(current=51.0), SimpleNamespace(current=64.0)]}
    monkeypatch.setattr(psutil, "sensors_temperatures", lambda: chips, raising=False)
    gpus = "print('0, 512, 8192, 47'); print('1, [N/A], [N/A], 39')"
    monkeypatch.setattr(hardware, "_NVIDIA_SMI", [sys.executable, "-c", gpus])
    assert [web.metric("ragctl_temperature_celsius", chip=chip) for chip in ("coretemp", "gpu1")] == [64, 39]
    assert [web.metric("ragctl_gpu_memory_used_bytes", gpu=gpu) for gpu in "01"] == [512 << 20, None]
