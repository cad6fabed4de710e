"""Tiny random checkpoints in the real formats, so that tests build and run real graphs in milliseconds."""

import json
import string
from itertools import product
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from ragctl.build.builder import build_model
from ragctl.contract.events import drain
from ragctl.models import Model, Role

WIDTH = 64
LAYERS = 2
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_ARCHITECTURES = {
    Role.EMBEDDER: "BertModel",
    Role.RERANKER: "BertForSequenceClassification",
}


def write_checkpoint(role: Role, folder: Path, seed: int = 0) -> Path:
    files, shapes = llama() if role is Role.GENERATOR else _t5() if role is Role.JUDGE else _bert(role)
    return write_files(folder, files, shapes, seed)


def write_files(folder: Path, files, shapes, seed: int = 0, gain: int = 1) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content), "utf-8")
    (folder / "README.md").write_text("---\nlicense: mit\n---\n", "utf-8")
    random = np.random.default_rng(seed)
    tensors = {name: _random_tensor(random, name, shape, gain) for name, shape in shapes.items()}
    save_file(tensors, folder / "model.safetensors")
    return folder


def build(source, models_dir: Path, **options) -> Model:
    return drain(build_model(str(source), models_dir, **options))


def edit_json(path: Path, **changes) -> None:
    content = json.loads(path.read_bytes()) if path.exists() else {}
    path.write_text(json.dumps(content | changes), "utf-8")


def _random_tensor(random, name, shape, gain):
    values = random.standard_normal(shape, np.float32)
    if name.endswith("Attention.q.weight"):  # T5 keeps the scale of its attention scores in this weight
        values /= np.float32(4)
    if len(shape) == 2:
        return values / np.float32(shape[1] ** 0.5)
    return values * np.float32(0.1) + np.float32(gain * name.lower().endswith("norm.weight"))


def tokenizer_file(specials, **parts):
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    added = [{"id": i, "content": token, **flags} for i, token in enumerate(specials)]
    return {"version": "1.0", "added_tokens": added, "normalizer": None, "post_processor": None, **parts}


def _bert(role):
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    letters = string.ascii_lowercase + string.digits
    tokens = [*specials, *letters, *string.punctuation, *(f"##{letter}" for letter in letters)]
    tokenizer = tokenizer_file(
        specials,
        normalizer={
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": True,
        },
        pre_tokenizer={"type": "BertPreTokenizer"},
        post_processor={"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        decoder={"type": "WordPiece", "prefix": "##", "cleanup": True},
        model={
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: i for i, token in enumerate(tokens)},
        },
    )
    config = {
        "architectures": [_ARCHITECTURES[role]],
        "model_type": "bert",
        "hidden_size": WIDTH,
        "intermediate_size": 2 * WIDTH,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 4,
        "max_position_embeddings": 512,
        "vocab_size": len(tokens),
    }
    files = {"config.json": config, "tokenizer.json": tokenizer}
    if role is Role.EMBEDDER:
        files["sentence_bert_config.json"] = {"max_seq_length": 256}
        files["modules.json"] = [{"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}]
        files["1_Pooling/config.json"] = {"pooling_mode_mean_tokens": True}
    return files, _bert_shapes(role, len(tokens))


def _bert_shapes(role, vocabulary):
    modules = {"embeddings.LayerNorm": (WIDTH,), "pooler.dense": (WIDTH, WIDTH)}
    for i in range(LAYERS):
        layer = {f"attention.{name}": (WIDTH, WIDTH) for name in ("self.query", "self.key", "self.value")}
        layer |= {"attention.output.dense": (WIDTH, WIDTH), "attention.output.LayerNorm": (WIDTH,)}
        layer |= {"intermediate.dense": (2 * WIDTH, WIDTH), "output.dense": (WIDTH, 2 * WIDTH)}
        layer |= {"output.LayerNorm": (WIDTH,)}
        modules |= {f"encoder.layer.{i}.{name}": shape for name, shape in layer.items()}
    nest = "" if role is Role.EMBEDDER else "bert."
    modules = {nest + name: shape for name, shape in modules.items()}
    modules |= {"classifier": (1, WIDTH)} if role is Role.RERANKER else {}
    shapes = {f"{name}.weight": shape for name, shape in modules.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in modules.items()}
    tables = {"word": vocabulary, "position": 512, "token_type": 2}
    return shapes | {f"{nest}embeddings.{name}_embeddings.weight": (n, WIDTH) for name, n in tables.items()}


def _t5():
    specials = ["<pad>", "</s>", "<unk>"]
    pieces = [*specials, "▁", *string.ascii_letters, *string.digits, *".,?/>", "▁yes", "▁no"]
    spaces = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    model = {"type": "Unigram", "unk_id": 2, "vocab": [[piece, -1.0] for piece in pieces]}
    inner = 3 * 16  # as in flan-t5-small, the heads together are narrower than the stream
    config = {
        "architectures": ["T5ForConditionalGeneration"],
        "model_type": "t5",
        "d_model": WIDTH,
        "d_kv": 16,
        "num_heads": 3,
        "num_layers": LAYERS,
        "feed_forward_proj": "gated-gelu",
        "tie_word_embeddings": False,
    }
    attention = {"q": (inner, WIDTH), "k": (inner, WIDTH), "v": (inner, WIDTH), "o": (WIDTH, inner)}
    dense = {"wi_0": (2 * WIDTH, WIDTH), "wi_1": (2 * WIDTH, WIDTH), "wo": (WIDTH, 2 * WIDTH)}
    stacks = {
        "encoder": {"SelfAttention": attention, "DenseReluDense": dense},
        "decoder": {"SelfAttention": attention, "EncDecAttention": attention, "DenseReluDense": dense},
    }
    modules = {"shared": (len(pieces), WIDTH), "lm_head": (len(pieces), WIDTH)}
    for stack, parts in stacks.items():
        modules[f"{stack}.final_layer_norm"] = (WIDTH,)
        modules[f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"] = (32, 3)
        for block, (i, part) in product(range(LAYERS), enumerate(parts)):
            layer = f"{stack}.block.{block}.layer.{i}"
            modules[f"{layer}.layer_norm"] = (WIDTH,)
            modules |= {f"{layer}.{part}.{name}": shape for name, shape in parts[part].items()}
    tokenizer = tokenizer_file(specials, pre_tokenizer=spaces, decoder=spaces, model=model)
    files = {"config.json": config, "tokenizer.json": tokenizer}
    return files, {f"{name}.weight": shape for name, shape in modules.items()}


def llama():
    specials = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    # Byte-level BPE shows printable bytes as themselves, and the other 68 as code points from 256.
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    tokens = [*specials, *map(chr, printable), *map(chr, range(256, 256 + 68))]
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    vocabulary = {token: i for i, token in enumerate(tokens)}
    model = {"type": "BPE", "vocab": vocabulary, "merges": []}
    config = {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "hidden_size": WIDTH,
        "intermediate_size": 2 * WIDTH,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 2048,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10000,
        "tie_word_embeddings": True,
        "vocab_size": len(tokens),
        "bos_token_id": 1,
        "eos_token_id": 2,
    }
    files = {
        "config.json": config,
        "tokenizer.json": tokenizer_file(specials, pre_tokenizer=byte_level, decoder=byte_level, model=model),
        "tokenizer_config.json": {"chat_template": CHATML, "eos_token": "<|im_end|>"},
    }
    layer = {"input_layernorm": (WIDTH,), "post_attention_layernorm": (WIDTH,)}
    layer |= {f"self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qo"}
    layer |= {f"self_attn.{name}_proj": (WIDTH // 2, WIDTH) for name in "kv"}
    layer |= {f"mlp.{name}_proj": (2 * WIDTH, WIDTH) for name in ("gate", "up")}
    layer |= {"mlp.down_proj": (WIDTH, 2 * WIDTH)}
    shapes = {
        f"model.layers.{i}.{name}.weight": shape for i in range(LAYERS) for name, shape in layer.items()
    }
    return files, shapes | {"model.embed_tokens.weight": (len(tokens), WIDTH), "model.norm.weight": (WIDTH,)}
