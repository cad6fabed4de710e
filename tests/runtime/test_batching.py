"""One step serves every sequence that is waiting, and each gets the logits that it would get alone."""

import gc
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import numpy as np
import pytest

from ragctl.runtime.compute import Compute
from ragctl.runtime.generation import batching
from ragctl.runtime.generation.batching import StepBatcher
from ragctl.runtime.generation.load import load_generator
from ragctl.runtime.generation.slot_cache import SlotArray
from tests.tiny_generators import write_generator
from tests.tiny_models import build

STEPS = 30


class Owner:
    pass


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """So that a busy machine makes no sequence late."""
    monkeypatch.setattr(batching, "_PATIENCE_S", 30)


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    root = tmp_path_factory.mktemp("batching")
    return load_generator(
        build(write_generator("gemma3", root / "source"), root / "models", precision="fp32"), Compute(1)
    )


@pytest.fixture
def batches(monkeypatch):
    seen, run = [], SlotArray.run
    monkeypatch.setattr(
        SlotArray, "run", lambda self, slots, *rest: seen.append(slots) or run(self, slots, *rest)
    )
    return seen


def start(engine, max_length, prefix=()):
    return engine.start(max_length, prefix, batched=True)


def write(decoder, ready=None):
    if ready:
        ready.wait()
    logits = [decoder.step(len(decoder.tokens) + 20) for _ in range(STEPS)]
    decoder.close()
    return np.array(logits)


@pytest.mark.parametrize(
    ("second", "shared"), [("writes", range(4)), ("has ended", range(4)), ("is idle", range(2, 4))]
)
def test_sequences_of_different_lengths_share_their_steps(engine, batches, second, shared):
    prompts = [list(range(50, 50 + length)) for length in (3, 40, 11, 150)]
    alone = [write(start(engine, 256, prompt)) for prompt in prompts]
    decoders = [start(engine, 256, prompt) for prompt in prompts]
    writing = [0, 1, 2, 3] if second == "writes" else [0, 2, 3]
    if second == "has ended":
        decoders[1].close()
    ready = Barrier(len(writing))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda i: write(decoders[i], ready), writing))
    assert np.allclose(together, [alone[i] for i in writing], atol=1e-4)
    assert shared in batches
    if second == "is idle":
        assert np.allclose(write(decoders[1]), alone[1], atol=1e-4)


def test_a_slot_keeps_nothing_of_its_last_sequence(engine):
    fresh = write(start(engine, 64, [7, 8, 9]))
    holding = start(engine, 64)
    write(start(engine, 256, list(range(50, 200))))
    assert np.array_equal(write(start(engine, 64, [7, 8, 9])), fresh)
    holding.close()


def test_more_sequences_than_slots_all_run_and_their_memory_is_given_back(engine):
    gc.collect()
    decoders = [start(engine, 64, [7, 8, 9]) for _ in range(20)]
    assert len(engine._arrays) > 1
    first, *others = map(write, decoders)
    assert np.allclose(others, first)
    assert not engine._arrays


def test_a_failed_step_fails_only_its_leader():
    batcher, owners, running, second_waits = StepBatcher(2), [Owner(), Owner()], Event(), Event()
    first, second = map(batcher.join, owners)

    def interrupted(*_):
        running.set()
        second_waits.wait()
        raise RuntimeError("interrupted")

    def echo(slots, held, tokens):
        return np.array(tokens, np.float32)

    with ThreadPoolExecutor(2) as pool:
        failing = pool.submit(batcher.step, first, 0, 5, interrupted)
        running.wait()
        following = pool.submit(batcher.step, second, 0, 6, echo)
        second_waits.set()
        assert isinstance(failing.exception(), RuntimeError)
        assert following.result().tolist() == [6]
