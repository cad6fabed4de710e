"""What `genai_config.json` says about a generator, and the names inside the graphs that ragctl writes."""

import json
from dataclasses import dataclass

from ragctl.models import Model, damaged

CONFIG_FILE = "genai_config.json"
PAST = ("past_key_values.%d.key", "past_key_values.%d.value")
PRESENT = ("present.%d.key", "present.%d.value")
LOGIT_COUNT = "logit_count"  # an optional input: how many of the last tokens get logits
COUNTED_LOGITS = "counted_logits"  # those logits; GenAI reads `logits`, which holds the last alone
INT4_TOKENS = "int4_tokens"  # an optional input: the input length that takes int4, where there is int8 too


@dataclass(frozen=True)
class GenaiConfig:
    layers: int
    kv_heads: int
    head_size: int
    vocabulary: int
    end_tokens: tuple[int, ...]


def read_genai_config(model: Model) -> GenaiConfig:
    try:
        config = json.loads((model.path / CONFIG_FILE).read_bytes())["model"]
        decoder, ends = config["decoder"], config["eos_token_id"]
        return GenaiConfig(
            decoder["num_hidden_layers"],
            decoder["num_key_value_heads"],
            decoder["head_size"],
            config["vocab_size"],
            tuple(ends) if isinstance(ends, list) else (ends,),
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(model.path, f"{CONFIG_FILE} is unreadable ({error})") from error
