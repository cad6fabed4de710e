import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from ragctl import answer
from ragctl.contract.errors import InputError
from ragctl.models import Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.load import Cancelled, load_generator
from ragctl.runtime.generation.ort_engine import OrtDecoder
from ragctl.runtime.generation.prefix_cache import ON_DISK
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


def test_the_disk_has_room_for_every_prompt_that_an_answer_may_need():
    package = Path(answer.__file__).parent
    in_code = sum(path.read_text("utf-8").count("= Prompt(") for path in package.rglob("*.py"))
    assert 5 < in_code + len(list(package.rglob("*.txt"))) <= ON_DISK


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
