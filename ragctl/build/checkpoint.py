"""Reading a Hugging Face checkpoint folder: its settings, and its tensors one at a time."""

import hashlib
import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from ragctl.contract.errors import InputError
from ragctl.models import file_sha256
from ragctl.runtime.tokenizer import TOKENIZER_FILE

Floats = NDArray[np.float32]
WEIGHTS, SHARD_INDEX = "model.safetensors", "model.safetensors.index.json"


class Checkpoint:
    def __init__(self, folder: Path, label: str) -> None:
        self.folder = folder
        self.label = label  # what the user called it

    @cached_property
    def config(self) -> dict[str, Any]:
        self.require("config.json")
        return dict(self.settings("config.json"))

    @cached_property
    def tokenizer_file(self) -> Path:
        path = self.require(TOKENIZER_FILE)
        if "model" not in self.settings(TOKENIZER_FILE):
            raise self.unusable(f"{TOKENIZER_FILE} is not a tokenizer")
        return path

    @cached_property
    def weight_files(self) -> list[Path]:
        if (self.folder / WEIGHTS).is_file():
            return [self.folder / WEIGHTS]
        if not (self.folder / SHARD_INDEX).is_file():
            reason = f"it has no {WEIGHTS} or {SHARD_INDEX}"
            raise self.unusable(reason, "Save it again in the safetensors format.")
        return [self.require(name) for name in self.shard_names]

    @property
    def shard_names(self) -> list[str]:
        shards = self.settings(SHARD_INDEX).get("weight_map")
        if not shards or not isinstance(shards, dict):
            raise self.unusable(f"{SHARD_INDEX} has no weight_map")
        for name in shards.values():
            if not isinstance(name, str) or not re.fullmatch(r"[^/\\:]+\.safetensors", name):
                raise self.unusable(f"{SHARD_INDEX} names {name!r}, which is no safetensors file beside it")
        return sorted(set(shards.values()))

    @cached_property
    def weights_sha256(self) -> str:
        return combined_sha256(self.weight_files)

    @property
    def licence(self) -> str:
        card = self.folder / "README.md"
        text = card.read_text("utf-8", "replace") if card.is_file() else ""
        declared = re.search(r"^license:\s*(?:- )?['\"]?([\w.-]+)", text, re.MULTILINE)
        return declared[1] if declared else "unknown"

    def settings(self, name: str, kind: type = dict) -> Any:
        """The content of one of its JSON files; empty if it has no such file."""
        try:
            content = json.loads((self.folder / name).read_bytes())
        except FileNotFoundError:
            return kind()
        except ValueError as error:
            raise self.unusable(f"{name} is not valid JSON ({error})") from error
        if not isinstance(content, kind):
            raise self.unusable(f"{name} does not hold a {kind.__name__}")
        return content

    def require(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise self.unusable(f"it has no {name}")
        return self.folder / name

    def __contains__(self, name: str) -> bool:
        return name in self._file_of

    def tensor(self, name: str, rows: slice = slice(None)) -> Floats:
        if name not in self:
            raise self.unusable(f"it lacks the tensor {name}")
        # Opened for each tensor, as a mapping that stayed open would keep every page read resident.
        with safe_open(self._file_of[name], "numpy") as file:
            stored = file.get_slice(name)
            start, stop, _ = rows.indices(stored.get_shape()[0])
            return np.asarray(stored[start:stop], np.float32)

    def unusable(self, reason: str, hint: str = "") -> InputError:
        return InputError(
            "bad_checkpoint",
            f"Cannot build {self.label}: {reason}.",
            hint or "Check that it is a complete Hugging Face checkpoint, or pick from `build-model --list`.",
        )

    @cached_property
    def _file_of(self) -> dict[str, Path]:
        index: dict[str, Path] = {}
        for path in self.weight_files:
            try:
                with safe_open(path, "numpy") as file:
                    index |= dict.fromkeys(file.keys(), path)
            except SafetensorError as error:
                raise self.unusable(f"{path.name} is damaged ({error})") from error
        return index


def combined_sha256(files: list[Path]) -> str:
    digests = [file_sha256(path) for path in files]
    return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
