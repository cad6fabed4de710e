"""Prompts are put together from pieces. With any style of tokenizer, they are the tokens of the whole text."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ragctl.answer.generator import Generator
from ragctl.answer.prompts import Prompt
from ragctl.contract.timeline import Timeline
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.generation.grammar import of_choice
from ragctl.runtime.generation.load import load_generator
from ragctl.runtime.generation.transcript import Transcript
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
    chat = ChatTokenizer(model)
    tokens, closing = chat.frame("Be brief.")
    for piece in ("Text: It is red.\n", "Köln\n", "\nQuestion: How fast?"):
        tokens += chat.encode(piece, after=tokens)
    whole = WHOLE[style].format("Be brief.", "Text: It is red.\nKöln\n\nQuestion: How fast?")
    assert tokens + closing == TextTokenizer(model).encode_markup(whole)


def test_examples_are_earlier_turns(model):
    chat = ChatTokenizer(model)
    tokens, _ = chat.frame("Be brief.", [("Who?", "Ada")])
    turns = [("system", "Be brief."), ("user", "Who?"), ("assistant", "Ada"), ("user", "Why?")]
    whole = TextTokenizer(model).encode_markup(chat._render(*turns))
    assert whole[: len(tokens)] == tokens


def test_even_a_random_model_keeps_to_a_grammar(model):
    chat, engine = ChatTokenizer(model), load_generator(model, Compute(1))
    texts = [' Ada Byrne said "40 bar".\n', " Ada left Köln \\ early.\n"]
    with ThreadPoolExecutor(1) as pool:
        generator = Generator(lambda: chat, lambda: engine, pool, Timeline())
        filled = generator.fill(Prompt("Choose."), "Which?", {"size": {"enum": ["big", "small"]}})
        with generator.replying(Prompt("Quote."), 200) as reply:
            reply.begin()
            reply.add("Quote:")
            quoted = reply.write(100, of_choice(texts))
    assert filled in ({"size": "big"}, {"size": "small"})
    assert quoted.strip() in [text.strip() for text in texts]


def test_drafts_change_nothing_that_is_written(model):
    engine, chat = load_generator(model, Compute(1)), ChatTokenizer(model)

    def written(max_draft):
        with ThreadPoolExecutor(1) as pool:
            transcript = Transcript(engine.start(200), max_draft, 200, pool, Timeline())
            transcript.add(chat.encode("the pump, the pump, the pump"))
            return [token.id for token in transcript.write(60, ())]

    assert written(11) == written(0)
