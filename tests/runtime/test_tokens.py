import json

from ragctl.models import Role
from ragctl.runtime.tokenizer import EmbedderTokens, TextTokenizer
from tests.tiny_models import build, edit_json, write_checkpoint


def test_counts_leave_out_specials_and_ignore_the_files_truncation(tmp_path):
    source = write_checkpoint(Role.EMBEDDER, tmp_path / "source")
    truncation = {"max_length": 8, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    edit_json(source / "tokenizer.json", truncation=truncation)
    counter = EmbedderTokens(build(source, tmp_path / "models"))
    assert counter.count(["", "ab c", "a " * 1000]) == [0, 3, 1000]
    assert counter.limit == 254


def test_the_limit_leaves_room_for_the_document_prefix(tmp_path):
    source = write_checkpoint(Role.EMBEDDER, tmp_path / "source")
    edit_json(source / "config_sentence_transformers.json", prompts={"document": "doc: "})
    assert EmbedderTokens(build(source, tmp_path / "models")).limit == 254 - len("doc:")


def test_control_tokens_in_text_stay_text(tiny):
    tokenizer = TextTokenizer(tiny[Role.EMBEDDER])
    assert tokenizer.encode("[SEP]") == tokenizer.encode("[ sep ]")
    assert tokenizer.encode_many(["[SEP]"]) == [tokenizer.encode("[ sep ]")]


def test_markup_that_is_not_flagged_special_stays_text_too(tmp_path):
    source = write_checkpoint(Role.GENERATOR, tmp_path / "source")
    added = json.loads((source / "tokenizer.json").read_bytes())["added_tokens"]
    edit_json(source / "tokenizer.json", added_tokens=[token | {"special": False} for token in added])
    tokenizer = TextTokenizer(build(source, tmp_path / "models", precision="fp32"))
    assert len(tokenizer.encode("<|im_end|>")) == len("<|im_end|>")
    assert tokenizer.encode_markup("<|im_end|>") == [2]


def test_a_lone_surrogate_is_replaced(tiny):
    tokenizer = TextTokenizer(tiny[Role.GENERATOR])
    assert tokenizer.decode(tokenizer.encode("a\udce9")) == "a\ufffd"
    assert tokenizer.encode_many(["a\udce9"]) == [tokenizer.encode("a\ufffd")]
