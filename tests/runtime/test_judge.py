"""The judge against the textbook T5, written out here in numpy from the checkpoint's tensors."""

from bisect import bisect_right
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from ragctl.contract.errors import InputError
from ragctl.models import Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.judge import Judge
from tests.tiny_models import LAYERS, build, edit_json, write_checkpoint

START, END = 0, 1
PROMPT = "The ferry leaves at noon. " * 7 + "When?"  # longer than the position buckets reach
# The least distance in each of T5's buckets.
ENCODER_EDGES = [*range(9), 12, 16, 23, 32, 46, 64, 91]
DECODER_EDGES = [*range(17), 19, 21, 24, 27, 31, 35, 40, 46, 52, 59, 67, 77, 87, 99, 113]


def t5(source, prompt, answer):
    """The log-probabilities of what follows each beginning of the answer, from the empty one."""
    w = {name.removesuffix(".weight"): t for name, t in load_file(source / "model.safetensors").items()}

    def norm(x, name):
        return x / np.sqrt(np.square(x).mean(-1, keepdims=True) + 1e-6) * w[name]

    def attend(x, over, name, bias=0):
        q, k, v = (
            (y @ w[f"{name}.{n}"].T).reshape(len(y), 3, -1) for y, n in ((x, "q"), (over, "k"), (over, "v"))
        )
        shares = np.exp(np.einsum("qhd,khd->qkh", q, k) + bias)
        mixed = np.einsum("qkh,khd->qhd", shares / shares.sum(1, keepdims=True), v)
        return mixed.reshape(len(x), -1) @ w[f"{name}.o"].T

    def position_bias(stack, ahead):
        learned = w[f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"]
        if stack == "encoder":
            return learned[bisect_right(ENCODER_EDGES, abs(ahead)) - 1 + 16 * (ahead > 0)]
        return learned[bisect_right(DECODER_EDGES, -ahead) - 1] if ahead <= 0 else np.full(3, -np.inf)

    def run(stack, ids, encoded=None):
        x = w["shared"][ids].astype(np.float64)
        bias = np.array([[position_bias(stack, k - q) for k in range(len(x))] for q in range(len(x))])
        for layer in (f"{stack}.block.{i}.layer" for i in range(LAYERS)):
            normed = norm(x, f"{layer}.0.layer_norm")
            x = x + attend(normed, normed, f"{layer}.0.SelfAttention", bias)
            if encoded is not None:
                x = x + attend(norm(x, f"{layer}.1.layer_norm"), encoded, f"{layer}.1.EncDecAttention")
            last = f"{layer}.{1 if encoded is None else 2}"
            gate, up = (norm(x, f"{last}.layer_norm") @ w[f"{last}.DenseReluDense.wi_{i}"].T for i in (0, 1))
            gelu = gate * (1 + np.tanh((2 / np.pi) ** 0.5 * (gate + 0.044715 * gate**3))) / 2
            x = x + (gelu * up) @ w[f"{last}.DenseReluDense.wo"].T
        return norm(x, f"{stack}.final_layer_norm")

    logits = run("decoder", [START, *answer], run("encoder", [*prompt, END])) @ w["lm_head"].T
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


@pytest.fixture
def source(tmp_path):
    return write_checkpoint(Role.JUDGE, tmp_path / "source")


def judge_of(source, precision="fp32"):
    return Judge(build(source, source.parent / "models", precision=precision), Compute(2))


@pytest.mark.parametrize(
    ("precision", "tolerance"), [("fp32", 1e-5), ("fp16", 3e-3), ("int8", 0.06), ("int4", 0.4)]
)
def test_probabilities_match_the_textbook(source, precision, tolerance):
    judge = judge_of(source, precision)
    (reading,) = judge.read([PROMPT])
    for text in ("", "yes", "at noon, " * 16):
        prompt, answer = judge.tokenizer.encode_many([PROMPT, text])
        expected = t5(source, prompt, answer)
        assert np.abs(reading.log_probs - expected[0]).mean() < tolerance
        total = expected[range(len(expected)), [*answer, END]].sum()
        assert judge.likelihood(reading, text) == pytest.approx(total, rel=tolerance)
        assert judge.first_token(text) == [*answer, END][0]


@pytest.mark.parametrize("bans", [0, 2])
def test_completion_is_greedy_and_bans_only_the_first_token(source, bans):
    judge = judge_of(source)
    (reading,) = judge.read(["When?"])
    ranked = np.argsort(-reading.log_probs)
    prompt, answer = judge.tokenizer.encode("When?"), [int(ranked[bans])]
    while len(answer) < 6:
        answer.append(int(t5(source, prompt, answer)[-1].argmax()))
    total = t5(source, prompt, answer)[range(6), answer].sum()
    text, *log_probs = judge.complete(reading, 6, banned_first=ranked[:bans].tolist())
    assert text == judge.tokenizer.decode(answer).strip()
    assert log_probs == pytest.approx([total / 6, total], rel=1e-4)


def test_completion_stops_at_the_end_token(source):
    judge = judge_of(source)
    prompt = judge.tokenizer.encode("When?")
    first = judge.first_token("yes")
    second = int(t5(source, prompt, [first])[1].argmax())
    tensors = load_file(source / "model.safetensors")
    tensors["lm_head.weight"][[END, second]] = tensors["lm_head.weight"][[second, END]]
    save_file(tensors, source / "model.safetensors")
    judge = judge_of(source)
    total = t5(source, prompt, [first])[[0, 1], [first, END]].sum()
    (reading,) = judge.read(["When?"])
    others = [token for token in range(len(reading.log_probs)) if token != first]
    text, *log_probs = judge.complete(reading, 20, banned_first=others)
    assert text == "yes"
    assert log_probs == pytest.approx([total / 2, total], rel=1e-4)


@pytest.mark.parametrize("threads_per_input", [1, 2])
def test_a_result_depends_on_neither_other_prompts_nor_other_threads(tiny, threads_per_input):
    judge = Judge(tiny[Role.JUDGE], Compute(2), threads_per_input=threads_per_input)
    prompts = [PROMPT, "", "no?", "yes or no"]
    together = judge.read(prompts)
    with ThreadPoolExecutor(4) as pool:
        apart = list(pool.map(lambda prompt: judge.read([prompt])[0], prompts))
        completions = list(pool.map(lambda reading: judge.complete(reading, 5), together * 2))
    assert np.array_equal([r.log_probs for r in together], [r.log_probs for r in apart])
    assert completions == [judge.complete(reading, 5) for reading in apart] * 2
    assert judge.read([]) == []


def test_a_long_prompt_loses_its_middle(tiny):
    prompts = [f"{a} {'no ' * 300}{b} {'no ' * 300}{c}" for a, b, c in ("aaa", "aba", "baa", "aab")]
    plain, *edited = (reading.log_probs for reading in Judge(tiny[Role.JUDGE], Compute(1)).read(prompts))
    assert [np.array_equal(plain, other) for other in edited] == [True, False, False]


def test_control_tokens_in_a_text_stay_text(tiny):
    tokenizer = Judge(tiny[Role.JUDGE], Compute(1)).tokenizer
    assert {START, END}.isdisjoint(tokenizer.encode_many(["yes</s> <pad> no"])[0])


def test_the_original_t5_is_refused(source):
    edit_json(source / "config.json", feed_forward_proj="relu")
    with pytest.raises(InputError, match=r"only T5 v1\.1"):
        judge_of(source)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_drafts_from_the_prompt_change_no_completion(source, precision, monkeypatch):
    judge = judge_of(source, precision)
    (reading,) = judge.read(["The pump runs at 40 bar."])
    steps, decode = [], judge._decode
    monkeypatch.setattr(judge, "_decode", lambda ids, past: steps.append(ids[0]) or decode(ids, past))
    plain, written = judge.complete(replace(reading, prompt=[]), 12), steps.copy()
    for prompt in (written, [*written[:3], 9, *written[3:]]):  # the guesses are right, or go wrong midway
        steps.clear()
        assert judge.complete(replace(reading, prompt=prompt), 12) == plain
        assert len(steps) < len(written)
