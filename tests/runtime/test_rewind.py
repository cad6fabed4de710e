"""A rewind leaves no trace. Each test also keeps a stale cache on purpose, to show that its measure sees one."""

import sys

import numpy as np
import pytest

from ragctl.models import Kernel, Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.generation.load import load_generator
from tests.logits import Reference, relative_error
from tests.tiny_models import build, write_checkpoint

PROMPT = list(range(40, 200))
PRECISION_OF = {
    Kernel.FLOAT: "fp32",
    Kernel.INT8_ROWS: "int8",
    Kernel.INT4_BLOCKS: "int4",
    Kernel.INT4_WITH_INT8_PREFILL: "int4",
}

pytestmark = pytest.mark.parametrize("engine_name", ["ort", "genai"])


@pytest.fixture(scope="module", params=PRECISION_OF, ids=lambda kernel: kernel.name)
def tiny_generator(request, tmp_path_factory):
    """Each kernel that a CPU may be given, whichever this one would be."""
    root, kernel = tmp_path_factory.mktemp("kernel"), request.param
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ragctl.build.generators.choose_kernel", lambda *_, **__: kernel)
        source = write_checkpoint(Role.GENERATOR, root / "source")
        return build(source, root / "models", precision=PRECISION_OF[kernel])


def rewrite(engine, old, new, kept):
    """The logits after `new`, from a cache that held `old` and one generated token, and keeps `kept` of them."""
    decoder = engine.start(256)
    decoder.step(int(decoder.prefill(old).argmax()))
    decoder.rewind(kept)
    logits = decoder.prefill(new[kept:])
    assert decoder.tokens == old[:kept] + new[kept:]
    return logits


@pytest.mark.parametrize("kept", [0, 1, 50, len(PROMPT) - 1])
def test_rewind_and_prefill_equals_a_fresh_prompt(tiny_generator, engine_name, kept):
    engine = load_generator(tiny_generator, Compute(1), engine_name)
    # Rounding the activations anew can cost 0.03. Reading the last token with the int4 kernel would cost 0.26.
    tolerance = 1e-5 if tiny_generator.manifest.kernel == Kernel.FLOAT else 0.08
    fresh, other = engine.start(256).prefill(PROMPT), [5] * len(PROMPT)
    assert relative_error(rewrite(engine, PROMPT[:kept] + other[kept:], PROMPT, kept), fresh) < tolerance
    assert relative_error(rewrite(engine, other, PROMPT, kept=100), fresh) > 5 * tolerance


def test_packing_on_every_core_gives_the_very_same_logits(tiny_generator, engine_name, monkeypatch):
    def answering():
        engine = load_generator(tiny_generator, Compute(2), engine_name)
        decoder = engine.start(256, batched=True)
        return engine.name == "ort" and engine._session.weights, [
            decoder.prefill(PROMPT),
            *(decoder.step(token) for token in (7, 8)),
        ]

    _, usual = answering()
    monkeypatch.setattr("ragctl.runtime.providers.packing._LEAST_BYTES", 0)
    mapped, logits = answering()
    assert np.array_equal(logits, usual)
    assert bool(mapped) == (sys.platform == "linux" and engine_name == "ort")


def test_a_faithful_step_is_as_close_as_a_prompt(tiny_generator, engine_name):
    engine = load_generator(tiny_generator, Compute(1), engine_name)
    plain, faithful = (engine.start(256, PROMPT[:-1], batched=True, faithful=is_) for is_ in (False, True))
    fresh = engine.start(256).prefill(PROMPT)
    errors = [relative_error(decoder.step(PROMPT[-1]), fresh) for decoder in (plain, faithful)]
    if tiny_generator.manifest.int4_is_optional and engine_name == "ort":
        assert errors[1] < 0.08 < errors[0]
    else:
        assert errors[0] == errors[1]


@pytest.mark.real_models
def test_on_a_real_model_the_engines_agree_and_a_rewind_leaves_no_trace(
    real_generator, engine_name, monkeypatch
):
    chat = ChatTokenizer(real_generator)
    before, after = chat.frame("Answer from the text.")
    shared = before + chat.encode("Clean the filter with a soft brush. The filter dries in the")
    question = chat.encode(".\nWhere does the filter dry?") + after + chat.encode("The filter dries in the")
    (oven,), (shade,) = chat.encode(" oven"), chat.encode(" shade")
    old, new = [*shared, oven, *question], [*shared, shade, *question]

    engine = load_generator(real_generator, Compute(1), engine_name)
    rewound, stale = (rewrite(engine, old, new, kept) for kept in (len(shared), len(shared) + 1))
    assert (rewound.argmax(), stale.argmax()) == (shade, oven)
    reference = Reference(real_generator, monkeypatch)
    assert reference.error(rewound, new) < 1
    assert reference.error(stale, new) > 5
