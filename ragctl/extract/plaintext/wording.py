"""Tells sentences from code, and undoes what filling them into lines did to their words."""

import re
from functools import cached_property

_SAMPLE_CHARS = 400
_WORD = re.compile(
    r"[(\"'`“‘]*[^\W\d_]+(?:[-‐'’/][^\W\d_]+|[，、。][^\W_]*)*(?:\(\d\))?[-‐)\"'”’.,;:!?]*|[-–—]"
)
_PROMPT = re.compile(r"\s*(?:[$#%]|>>>|//|/\*)(?:\s|$)")
_STOP = re.compile(r"[^\s.][.!?。][)\"'”’]*(?:\s+[A-Z]|\s*$)")
_SPACES = re.compile("  +")
_BROKEN = re.compile(r"(?<![^\W\d_])([^\W\d_]+)([-‐\xad])$")
_LETTERS = re.compile(r"[^\W\d_]+")


def is_wordy(text: str) -> bool:
    words = text[:_SAMPLE_CHARS].split()
    plain = sum(1 for word in words if _WORD.fullmatch(word))
    return 2 * plain > len(words) and not _PROMPT.match(text)


def is_sentence(text: str) -> bool:
    """Stricter than `is_wordy`, which a command such as "make install" passes."""
    return is_wordy(text) and (_STOP.search(text) is not None or text.endswith(":"))


class Unfiller:
    """Takes out justification and hyphenation. The document's other words say which hyphens belong."""

    def __init__(self, lines: list[str], *, typeset: bool) -> None:
        self._lines = lines
        self._typeset = typeset

    def __call__(self, lines: list[str]) -> str:
        """A broken word's tail moves up, so that all else stays on the line where it is cited."""
        done: list[str] = []
        for line in lines:
            line = _SPACES.sub(" ", line.strip(" "))
            broken = done and done[-1].endswith(("-", "‐", "\xad")) and _BROKEN.search(done[-1][-80:])
            if broken and (letters := _LETTERS.match(line)) and letters[0] not in ("and", "or"):
                tail, _, line = line.partition(" ")
                belongs = self._belongs(broken[1].lower(), broken[2], letters[0].lower())
                done[-1] = done[-1][:-1] + "-" * belongs + tail
            elif broken and broken[2] != "-" and letters:  # "er‐ or" is no "pre- or post-"
                tail, _, line = line.partition(" ")
                done[-1] = done[-1][:-1] + tail
            if line:
                done.append(line)
        return "\n".join(done).replace("‐", "-")

    def _belongs(self, head: str, hyphen: str, tail: str) -> bool:
        if hyphen == "\xad" or head + tail in self._words:
            return False
        if f"{head}-{tail}" in self._words or (hyphen == "-" and len(head) > 2 and head in self._words):
            return True
        # A typesetter that can print "‐" breaks words with nothing else.
        return hyphen == "-" and (self._has_true_hyphens or not self._typeset)

    @cached_property
    def _words(self) -> set[str]:
        text = "\n".join(self._lines).lower().replace("‐", "-")
        return {word.strip("().,;:!?\"'“”‘’") for word in set(text.split())}

    @cached_property
    def _has_true_hyphens(self) -> bool:
        return any(line.endswith("‐") for line in self._lines)
