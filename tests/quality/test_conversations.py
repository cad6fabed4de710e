"""Holds the reading of follow-ups to a baseline. The weights were fitted on these, so it only catches a fall."""

import pytest

from ragctl import Turn, drain
from ragctl.answer.conversation import resolved
from ragctl.config import load_settings
from ragctl.contract.timeline import Timeline
from ragctl.service import Service
from ragctl.service.asking import find_judge
from ragctl.store.scope import Scope
from tests.quality.conversations import FOLDER, conversations

BASELINE = 0.8


@pytest.mark.real_models
def test_the_default_models_read_follow_ups(real_home, cli):
    assert cli("index", FOLDER / "freight", "--keyword-only").code == 0
    service = Service(load_settings())
    documents, (_, judging) = drain(service.searcher(Scope())), drain(find_judge(service))
    readings = []
    for lines in conversations("freight"):
        history = []
        for line in lines:
            reading = drain(resolved(line.message, history, documents, judging, Timeline()))
            readings += [(line, reading)] * bool(history)
            history = [*history[-2:], Turn("user", reading), Turn("assistant", line.answer)]
    service.close()
    missed = [f"{line.message} -> {reading}" for line, reading in readings if not line.accepts(reading)]
    assert 1 - len(missed) / len(readings) >= BASELINE, missed
