"""Prompts are put together from pieces. With any style of tokenizer, they are the tokens of the whole text."""

from types import SimpleNamespace

import numpy as np
import pytest

from ragctl.answer.prompt import SYSTEM, Prompt
from ragctl.answer.steering import Steering
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.tokenizer import TextTokenizer
from tests.tiny_generators import sentencepiece, write_generator
from tests.tiny_models import build

WHOLE = {
    "bytes": "<|im_start|>system\n{}<|im_end|>\n<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n",
    "phi3": "<|system|>\n{}<|end|>\n<|user|>\n{}<|end|>\n<|assistant|>\n",
    "mistral": "[INST]{} [/INST][INST]{} [/INST]",
    "gemma": "<start_of_turn>system\n{}<end_of_turn>\n<start_of_turn>user\n{}<end_of_turn>\n<start_of_turn>model\n",
}


@pytest.fixture(scope="module", params=WHOLE)
def style(request):
    return request.param


@pytest.fixture(scope="module")
def model(style, tmp_path_factory):
    root = tmp_path_factory.mktemp(style)
    source = write_generator("phi3", root / "source", None if style == "bytes" else sentencepiece(style))
    return build(source, root / "models", precision="fp32")


def test_the_pieces_of_a_prompt_are_the_whole(style, model):
    prompt = Prompt(ChatTokenizer(model), "How fast?", explaining=False)
    pieces = prompt.evidence(["It is red.", "Köln"], after=prompt.prefix) + prompt.evidence(["At 40 rpm."])
    user = "Text: It is red.\nText: Köln\nText: At 40 rpm.\n\nQuestion: How fast?"
    whole = TextTokenizer(model).encode_markup(WHOLE[style].format(SYSTEM, user))
    assert prompt.prefix + pieces + prompt.question == whole


@pytest.mark.parametrize("span", ["Ada Byrne", "40 bar"])
def test_steering_writes_the_span_after_one_space(model, span):
    chat = ChatTokenizer(model)
    (end,) = chat.stop_tokens
    logits = np.zeros(400, np.float32)
    logits[end] = 2  # it would rather stop
    generation = SimpleNamespace(answer=chat.encode("It is"), logits=logits)
    steering = Steering(chat, lambda: [f"The answer is {span}."], span)
    while (token := steering.choose(generation)) is not None and len(generation.answer) < 30:
        generation.answer.append(token)
    assert chat.decode(generation.answer) == f"It is {span}"
