"""ragctl and its peer are timed on the same tokens."""

from types import SimpleNamespace

from ragctl.bench import answer_prompts
from ragctl.config import load_settings
from ragctl.contract.events import drain
from ragctl.service import Service


def test_the_peer_writes_ragctls_answer_with_each_length_of_draft(home, monkeypatch):
    monkeypatch.setattr(answer_prompts, "_MOST_TOKENS", 6)
    given = []
    peer = SimpleNamespace(begin=lambda prefix: None, write=lambda *task: given.append(task))
    written = [answer_prompts.Written("How fast?", ["It runs at 40 rpm."])]
    ours, *theirs = drain(answer_prompts.run(Service(load_settings()), written, peer))
    assert [(len(answer), most) for *_, answer, most in given] == [(6, 0), (6, 1), (6, 3)]
    assert (ours["decoder"], ours["tokens"]) == ("ragctl", 6)
    assert max(row["speed_up"] for row in theirs) == 1
