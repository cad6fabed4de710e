import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ragctl import models
from ragctl.contract.errors import InputError
from ragctl.models import Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.generation.load import Cancelled, load_generator
from ragctl.runtime.generation.ort_engine import OrtDecoder
from tests.tiny_models import build, write_checkpoint

PREFIX, PROMPT = list(range(10, 30)), list(range(40, 200))


@pytest.fixture(scope="module", params=["ort", "genai"])
def engine(tiny, request):
    return load_generator(tiny[Role.GENERATOR], Compute(1), request.param)


def greedy(decoder, prompt, count):
    logits, answer = decoder.prefill(prompt), []
    for _ in range(count):
        answer.append(int(logits.argmax()))
        logits = decoder.step(answer[-1])
    return answer, logits


@pytest.mark.parametrize("kept", [0, 1, 50, len(PROMPT) - 1])
def test_rewind_and_prefill_equals_a_fresh_prompt(engine, kept):
    decoder = engine.start(256)
    fresh = decoder.prefill(PROMPT)
    decoder.step(7)
    decoder.rewind(kept)
    assert np.allclose(decoder.prefill(PROMPT[kept:]), fresh, atol=1e-5)
    assert decoder.tokens == PROMPT


def test_decoders_on_different_threads_do_not_disturb_each_other(engine):
    def answer(prompt):
        return greedy(engine.start(256, PREFIX), prompt, 20)[1]

    prompts = [PROMPT[i:] for i in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(answer, prompts)), [answer(prompt) for prompt in prompts])


def test_a_decoder_fills_to_its_last_token_and_no_further(engine):
    decoder = engine.start(len(PROMPT) + 1)
    greedy(decoder, PROMPT, 1)
    with pytest.raises(InputError, match="--max-tokens"):
        decoder.step(7)
    with pytest.raises(InputError, match="2048"):
        engine.start(2049)


def test_a_running_prefill_lets_another_thread_cancel_it(engine):
    decoder = engine.start(2048)
    started = threading.Event()
    canceller = threading.Thread(target=lambda: started.wait() and decoder.cancel())
    canceller.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # now the canceller runs only if the engine gives up the GIL
    try:
        started.set()
        with pytest.raises(Cancelled):  # noqa: PT012
            for _ in range(100):
                decoder.prefill(PROMPT * 12)
                decoder.rewind(0)
    finally:
        sys.setswitchinterval(interval)
        canceller.join()
    decoder.close()
    assert np.isfinite(engine.start(256).prefill(PROMPT)).all()


def test_a_closed_decoder_refuses_work(engine):
    decoder = engine.start(256)
    decoder.close()
    decoder.close()
    decoder.cancel()
    with pytest.raises(Cancelled):
        decoder.prefill(PROMPT)


def test_verify_gives_the_logits_of_each_step(tmp_path):
    model = build(
        write_checkpoint(Role.GENERATOR, tmp_path / "source"), tmp_path / "models", precision="fp32"
    )
    engine = load_generator(model, Compute(1))
    stepped = engine.start(64, PREFIX)
    expected = [stepped.step(token) for token in PROMPT[:5]]
    assert np.allclose(engine.start(64, PREFIX).verify(PROMPT[:5]), expected, atol=1e-4)


def test_a_saved_prefix_is_not_read_again_and_a_damaged_one_is(tiny, tmp_path, monkeypatch):
    def start():
        return load_generator(tiny[Role.GENERATOR], Compute(1), cache_dir=tmp_path).start(256, PREFIX)

    cold = start().prefill(PROMPT)
    with monkeypatch.context() as patch:
        patch.delattr(OrtDecoder, "_forward")
        warm = start()
    assert warm.tokens == PREFIX
    assert np.array_equal(warm.prefill(PROMPT), cold)

    (saved,) = tmp_path.iterdir()
    content = saved.read_bytes()
    saved.write_bytes(content[:1000] + bytes(1000) + content[2000:])
    assert np.array_equal(start().prefill(PROMPT), cold)


@pytest.mark.real_models
def test_on_a_real_model_the_engines_agree_and_a_rewind_leaves_no_trace(real_models):
    model = models.find(real_models, "SmolLM2-135M")
    chat = ChatTokenizer(model)
    before, after = chat.frame("Answer from the context.")
    evidence = chat.encode("Context: The pump runs at 40 bar.")
    more = chat.encode(" It was made in Oslo.")
    question = chat.encode("\nWhat pressure does the pump run at?") + after
    results = []
    for name in ("ort", "genai"):
        engine = load_generator(model, Compute(1), name)
        decoder = engine.start(128, before)
        answer, logits = greedy(decoder, evidence + question, 12)
        assert "40 bar" in chat.decode(answer)
        results.append(logits)

        decoder.rewind(len(before + evidence))
        fresh = engine.start(128).prefill(before + evidence + more + question + answer)
        assert np.allclose(decoder.prefill(more + question + answer), fresh, atol=1e-4)
    assert np.allclose(*results, atol=1e-4)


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
    done = subprocess.run([sys.executable, "-c", program, tiny[Role.GENERATOR].path], timeout=30, check=False)
    assert done.returncode == 0
