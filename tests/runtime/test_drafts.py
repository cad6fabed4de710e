"""Drafts buy speed alone: in int8, a token's logits are the same to the bit however many tokens share its pass."""

import numpy as np
import pytest

from ragctl.models import Kernel, Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.load import load_generator
from tests.tiny_models import build, write_checkpoint

PROMPT, ANSWER = list(range(40, 200)), list(range(60, 84))


@pytest.fixture(
    scope="module",
    params=[("int8", Kernel.INT8_ROWS), ("int4", Kernel.INT4_WITH_INT8_PREFILL)],
    ids=["int8", "int4"],
)
def engine(request, tmp_path_factory):
    root, (precision, kernel) = tmp_path_factory.mktemp("drafts"), request.param
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ragctl.build.generators.choose_kernel", lambda *_, **__: kernel)
        model = build(write_checkpoint(Role.GENERATOR, root / "source"), root / "models", precision=precision)
    return load_generator(model, Compute(2))


def logits_of_the_answer(engine, tokens_a_pass, wrong_guesses=()):
    decoder = engine.start(256, PROMPT, batched=True, faithful=True)
    rows = []
    for at in range(0, len(ANSWER), tokens_a_pass):
        rows += list(decoder.verify([*ANSWER[at : at + tokens_a_pass], *wrong_guesses])[:tokens_a_pass])
        decoder.rewind(len(PROMPT) + len(rows))
    decoder.close()
    return rows


@pytest.mark.parametrize(("tokens_a_pass", "wrong_guesses"), [(2, []), (12, []), (1, [5]), (3, [5, 6, 7])])
def test_drafts_change_no_logit(engine, tokens_a_pass, wrong_guesses):
    drafted = logits_of_the_answer(engine, tokens_a_pass, wrong_guesses)
    assert np.array_equal(drafted, logits_of_the_answer(engine, 1))
