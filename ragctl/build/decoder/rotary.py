"""Rotary position embeddings, from transformers' `rope_parameters`."""

import math
from typing import Any, NamedTuple

import numpy as np

from ragctl.build.checkpoint import Floats

ROPE_TYPES = ("default", "linear", "llama3", "longrope")


class Rotary(NamedTuple):
    frequencies: tuple[float, ...]  # one for each pair of a head's leading values; the rest are not turned
    magnitude: float = 1.0

    @property
    def size(self) -> int:
        return 2 * len(self.frequencies)

    def tables(self, positions: int) -> tuple[Floats, Floats]:
        """Cosines and sines, [positions, size / 2]."""
        angles = np.outer(np.arange(positions), self.frequencies)
        cos, sin = ((self.magnitude * wave(angles)).astype(np.float32) for wave in (np.cos, np.sin))
        return cos, sin


def rotary_of(rope: dict[str, Any], head_size: int) -> Rotary:
    size = int(head_size * rope.get("partial_rotary_factor", 1))
    frequencies, magnitude = rope["rope_theta"] ** -(np.arange(0, size, 2) / size), 1.0
    match rope["rope_type"]:
        case "linear":
            frequencies /= rope["factor"]
        case "llama3":  # slow frequencies are stretched, and fast ones kept
            turns = rope["original_max_position_embeddings"] * frequencies / (2 * np.pi)
            kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
            frequencies *= kept + (1 - kept) / rope["factor"]
        case "longrope":
            frequencies /= rope["short_factor"]
            original = rope["original_max_position_embeddings"]
            stretch = rope.get("factor") or rope["max_position_embeddings"] / original
            magnitude = rope.get("attention_factor") or math.sqrt(1 + math.log(max(stretch, 1), original))
    return Rotary(tuple(frequencies), magnitude)
