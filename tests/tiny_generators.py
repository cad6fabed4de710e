"""A tiny random checkpoint of each family of generators, with its config.json as the hub has it."""

import string

from tests.tiny_models import WIDTH, llama, tokenizer_file, write_files

WINDOW = 8
_HEAD = 32  # not the width over the heads, as in Gemma and Qwen3
_GEMMA_2 = {"head_dim": _HEAD, "query_pre_attn_scalar": 48, "sliding_window": WINDOW}
_GEMMA_3 = _GEMMA_2 | {"rope_theta": 5000, "rope_local_base_freq": 50, "sliding_window_pattern": 3}
_STRETCH = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
FAMILIES = {
    "llama": {},
    "llama3": {"rope_scaling": {"rope_type": "llama3", "original_max_position_embeddings": 64, **_STRETCH}},
    "mistral": {"model_type": "mistral", "sliding_window": WINDOW, "tie_word_embeddings": False},
    "phi3": {"model_type": "phi3", "sliding_window": WINDOW, "tie_word_embeddings": False},
    "phi4-mini": {
        "model_type": "phi3",
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
        "partial_rotary_factor": 0.75,
        "max_position_embeddings": 32768,
        "original_max_position_embeddings": 1024,
        "rope_scaling": {
            "type": "longrope",
            "short_factor": [1 + i / 10 for i in range(24)],
            "long_factor": [4.0] * 24,
        },
    },
    "qwen2": {"model_type": "qwen2", "sliding_window": WINDOW, "use_sliding_window": False},
    "qwen2-sliding": {
        "model_type": "qwen2",
        "sliding_window": WINDOW,
        "use_sliding_window": True,
        "max_window_layers": 1,
    },
    "qwen3": {"model_type": "qwen3", "head_dim": _HEAD},
    "gemma": {"model_type": "gemma", "head_dim": _HEAD, "num_key_value_heads": 1},
    "gemma2": _GEMMA_2
    | {"model_type": "gemma2", "attn_logit_softcapping": 5.0, "final_logit_softcapping": 3.0},
    "gemma3": _GEMMA_3
    | {"model_type": "gemma3_text", "rope_scaling": {"rope_type": "linear", "factor": 8.0}},
    "granite": {
        "model_type": "granite",
        "attention_multiplier": 0.4,
        "embedding_multiplier": 3.0,
        "logits_scaling": 2.0,
        "residual_multiplier": 0.5,
    },
    "smollm3": {"model_type": "smollm3", "no_rope_layer_interval": 2},
}
_HEADS = {"smollm3": "SmolLM3", "gemma3_text": "Gemma3", "phi3": "Phi3"}


def write_generator(family, folder, tokenizer=None):
    files, _ = llama()
    config = files["config.json"] | {"num_hidden_layers": 3, "pad_token_id": 0} | FAMILIES[family]
    kind = config["model_type"]
    config["architectures"] = [f"{_HEADS.get(kind, kind.title())}ForCausalLM"]
    if tokenizer:
        files |= tokenizer
        config["vocab_size"] = len(files["tokenizer.json"]["model"]["vocab"])
    return write_files(
        folder, files | {"config.json": config}, _shapes(config), gain=0 if "gemma" in kind else 1
    )


def _shapes(config):
    kind, size = config["model_type"], config.get("head_dim", WIDTH // config["num_attention_heads"])
    queries, keys = config["num_attention_heads"] * size, config["num_key_value_heads"] * size
    outputs = {"self_attn.q_proj": queries, "self_attn.k_proj": keys, "self_attn.v_proj": keys}
    biases = dict(outputs) if kind == "qwen2" else {}
    outputs |= {"mlp.gate_proj": 2 * WIDTH, "mlp.up_proj": 2 * WIDTH}
    if kind == "phi3":
        outputs = {"self_attn.qkv_proj": queries + 2 * keys, "mlp.gate_up_proj": 4 * WIDTH}
    layer = {name: (count, WIDTH) for name, count in outputs.items()}
    layer |= {"self_attn.o_proj": (WIDTH, queries), "mlp.down_proj": (WIDTH, 2 * WIDTH)}
    layer |= {"input_layernorm": (WIDTH,), "post_attention_layernorm": (WIDTH,)}
    if kind in ("gemma2", "gemma3_text"):
        layer |= {"pre_feedforward_layernorm": (WIDTH,), "post_feedforward_layernorm": (WIDTH,)}
    if kind in ("qwen3", "gemma3_text"):
        layer |= {"self_attn.q_norm": (size,), "self_attn.k_norm": (size,)}
    tensors = {f"{name}.weight": shape for name, shape in layer.items()}
    tensors |= {f"{name}.bias": (count,) for name, count in biases.items()}
    table = (config["vocab_size"], WIDTH)
    shapes = {"model.embed_tokens.weight": table, "model.norm.weight": (WIDTH,)}
    shapes |= {} if config["tie_word_embeddings"] else {"lm_head.weight": table}
    layers = range(config["num_hidden_layers"])
    return shapes | {f"model.layers.{i}.{name}": shape for i in layers for name, shape in tensors.items()}


def sentencepiece(style):
    """The three ways in which tokenizer.json spells SentencePiece, each with its family's chat template."""
    marks = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
    decoders = [{"type": "Replace", "pattern": {"String": "▁"}, "content": " "}]
    decoders += [{"type": "ByteFallback"}, {"type": "Fuse"}]
    strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
    turns = "{% for m in messages %}TURN{% endfor %}{% if add_generation_prompt %}ANSWER{% endif %}"
    if style == "phi3":
        specials = ["<unk>", "<s>", "<|end|>", "<|system|>", "<|user|>", "<|assistant|>"]
        parts = {
            "normalizer": {"type": "Sequence", "normalizers": [{"type": "Prepend", "prepend": "▁"}, marks]}
        }
        turn, answer = "{{ '<|' + m.role + '|>\n' + m.content + '<|end|>\n' }}", "{{ '<|assistant|>\n' }}"
    elif style == "mistral":
        specials = ["<unk>", "<s>", "</s>", "[INST]", "[/INST]"]
        spaces = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
        parts = {"pre_tokenizer": spaces}
        turn, answer = "{{ '[INST]' + m.content + ' [/INST]' }}", ""
    else:
        specials = ["<unk>", "<bos>", "<end_of_turn>", "<start_of_turn>"]
        parts = {"normalizer": marks}
        turn = "{{ '<start_of_turn>' + m.role + '\n' + m.content + '<end_of_turn>\n' }}"
        answer = "{{ '<start_of_turn>model\n' }}"
    letters = string.ascii_letters
    tokens = [*specials, *(f"<0x{byte:02X}>" for byte in range(256)), "▁", *letters, *string.digits]
    tokens += [f"▁{letter}" for letter in letters]
    model = {"type": "BPE", "byte_fallback": True, "unk_token": "<unk>"}
    model |= {"vocab": {token: i for i, token in enumerate(tokens)}, "merges": [["▁", c] for c in letters]}
    decoder = {"type": "Sequence", "decoders": decoders + [strip] * (style != "gemma")}
    file = tokenizer_file(specials, model=model, decoder=decoder, **{"pre_tokenizer": None, **parts})
    for token in file["added_tokens"]:
        token["rstrip"] = style == "phi3"
    template = turns.replace("TURN", turn).replace("ANSWER", answer)
    return {"tokenizer.json": file, "tokenizer_config.json": {"chat_template": template}}
