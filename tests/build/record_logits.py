"""Records what transformers makes of each tiny generator. It needs the [build] extra, which the tests do not.

python -m tests.build.record_logits
"""

import json
import tempfile
from pathlib import Path

from tests.tiny_generators import FAMILIES, WINDOW, write_generator

RECORDING = Path(__file__).with_name("transformers_logits.jsonl")
TOKENS = [40 + 7 * i % 150 for i in range(4 * WINDOW)]
COLUMNS = slice(100, 108)  # of the vocabulary; each depends on the whole network


def record(family, folder):
    import torch
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(
        write_generator(family, folder), dtype=torch.float32, attn_implementation="eager"
    )
    with torch.no_grad():
        logits = model(torch.tensor([TOKENS])).logits[0, :, COLUMNS].double().round(decimals=5)
    return {"family": family, "config": model.config.to_diff_dict(), "logits": logits.tolist()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        lines = [json.dumps(record(family, Path(root, family))) + "\n" for family in FAMILIES]
    RECORDING.write_text("".join(lines), "utf-8")
