"""Lending takes a worker from the generator's session, and changes nothing that it computes."""

import subprocess
import sys
import threading
import time
import traceback
import weakref
from queue import SimpleQueue

import numpy as np
import onnxruntime as ort
import pytest

from ragctl.models import Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation import core_lending
from ragctl.runtime.generation.load import load_generator

PATIENCE = 30


def free_worker(session):
    """The id of a thread of the session's pool that takes up new work."""
    ids, options = SimpleQueue(), ort.RunOptions()
    options.terminate = True
    inputs = {node.name: np.zeros(1) for node in session.get_inputs()}
    session.run_async(["logits"], inputs, lambda *_: ids.put(threading.get_ident()), None, options)
    return ids.get(timeout=PATIENCE)


def is_parked(thread_id):
    top = sys._current_frames().get(thread_id)
    stack = traceback.walk_stack(top) if top else []
    return any(frame.f_code.co_filename == core_lending.__file__ for frame, _ in stack)


def test_a_loan_holds_the_session_s_worker_until_it_ends(tiny):
    engine = load_generator(tiny[Role.GENERATOR], Compute(2))
    worker = free_worker(engine._session)  # the only one: the other thread is the caller's
    with engine.lend_core():
        deadline = time.monotonic() + PATIENCE
        while not is_parked(worker):
            assert time.monotonic() < deadline, "the worker was never parked"
            time.sleep(0.01)
        engine.start(32).prefill(range(5, 25))
        assert is_parked(worker)
    assert free_worker(engine._session) == worker


@pytest.mark.parametrize("threads", [1, 2])
def test_decoding_goes_on_unchanged_while_a_core_is_lent(threads, tiny):
    engine = load_generator(tiny[Role.GENERATOR], Compute(threads))
    expected = engine.start(32).prefill(range(5, 25))
    with engine.lend_core():
        np.testing.assert_array_equal(engine.start(32).prefill(range(5, 25)), expected)


@pytest.mark.parametrize("threads", [2, 4])
def test_more_borrowers_than_cores_come_and_go_in_any_order(threads, tiny):
    engine = load_generator(tiny[Role.GENERATOR], Compute(threads))
    expected = engine.start(32).prefill(range(5, 25))
    loans = [engine.lend_core() for _ in range(6)]
    for loan in loans:
        loan.__enter__()
    for number in (3, 0, 5, 1, 4, 2):
        np.testing.assert_array_equal(engine.start(32).prefill(range(5, 25)), expected)
        loans[number].__exit__(None, None, None)


def test_a_run_s_options_outlive_it_where_the_runtime_holds_only_a_pointer(tiny, monkeypatch):
    """As onnxruntime 1.24 does, which is DirectML's."""

    def run_async(outputs, inputs, callback, argument, options):
        queued.append((weakref.ref(options), callback, argument))

    engine, queued = load_generator(tiny[Role.GENERATOR], Compute(2)), []
    monkeypatch.setattr(engine._session, "run_async", run_async)
    with engine.lend_core():
        ((options, callback, _),) = queued
        threading.Thread(target=callback).start()
        assert options() is not None


def test_a_program_can_end_while_a_core_is_lent(tiny):
    program = """
import sys
from pathlib import Path
from ragctl import models
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.load import load_generator
folder = Path(sys.argv[1])
loan = load_generator(models.find(folder.parent, folder.name), Compute(2)).lend_core()
loan.__enter__()
"""
    done = subprocess.run([sys.executable, "-c", program, tiny[Role.GENERATOR].path], timeout=300)
    assert done.returncode == 0
