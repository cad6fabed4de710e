"""Lines up the points of two versions of a document, and words how they differ."""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ragctl.answer.check.exact import numbers
from ragctl.answer.decision import Claim
from ragctl.answer.documents.points import Point
from ragctl.text.words import all_words, stems

MAX_PAIRINGS = 2_000_000  # of the points that differ, old times new
_ALIKE = 0.45
_SAME_PLACE = 0.3
_MOST_EDITS, _EDIT_WORDS = 3, 4  # past these, the old wording is given whole
_VERBS = frozenset({"is", "are", "was", "were", "has", "have", "will"})
_NUMBER = re.compile(r"([$€£¥]?)(\d+(?:,\d{3})*(?:\.\d+)?)(%| ?[^\W\d_]+)?")
_HOUSEKEEPING = re.compile(
    r"\b(?:version|revision|effective|supersede[sd]|replaces|last (?:updated|reviewed)|present|attendees"
    r"|apologies)\b|^From: ",
    re.IGNORECASE,
)


class Pair(NamedTuple):
    old: Point | None
    new: Point | None

    @property
    def points(self) -> list[Point]:
        return [point for point in (self.new, self.old) if point]

    @property
    def is_change(self) -> bool:
        return not (self.old and self.new) or _key(self.old) != _key(self.new)

    @property
    def weight(self) -> float:
        """A changed figure comes first, and the version's own number and date last."""
        if _HOUSEKEEPING.search(self.points[0].text) and len(self.points[0].headings) < 2:
            return 0
        old, new = (
            {*numbers(point.text), *_NUMBER.findall(point.text)} if point else set() for point in self
        )
        return 1 + 2 * (old != new) + len(self.points) + 0.5 * bool(self.new)

    def claim(self, *, with_topic: bool) -> Claim:
        old, new = self
        point = self.points[0]
        if old and new:
            text = new.text if not self.is_change else _edited(old, new)
        else:
            text = f"{point.text} ({'added' if new else 'removed'})"
        needs_topic = with_topic and len(point.headings) > 1 and not stems(point.topic) <= point.stems
        topic = f"{point.topic}: " * needs_topic
        return Claim(
            topic + text, tuple(point.excerpt for point in self.points), gap="\n" if with_topic else " "
        )


def aligned(old: Sequence[Point], new: Sequence[Point]) -> list[Pair] | None:
    """In the new version's order, and then what was removed. None if too much differs to line it up."""
    before = _unchanged(old, new)
    unused = set(range(len(old))) - set(before.values())
    left = [n for n in range(len(new)) if n not in before]
    if len(left) * len(unused) > MAX_PAIRINGS:
        return None
    likeness = ((_likeness(old[o], new[n]), -n, -o) for n in left for o in unused)
    for _, n, o in sorted((found for found in likeness if found[0] >= _ALIKE), reverse=True):
        if -n not in before and -o in unused:
            before[-n] = -o
            unused.remove(-o)
    pairs = [Pair(old[before[n]] if n in before else None, point) for n, point in enumerate(new)]
    return pairs + [Pair(old[o], None) for o in sorted(unused)]


def _unchanged(old: Sequence[Point], new: Sequence[Point]) -> dict[int, int]:
    """The points that have the same words under the same heading, as new -> old."""
    places = defaultdict(list)
    for o in reversed(range(len(old))):
        places[old[o].topic, _key(old[o])].append(o)
    return {n: equals.pop() for n, point in enumerate(new) if (equals := places[point.topic, _key(point)])}


def _key(point: Point) -> tuple[str, ...]:
    """Case and punctuation make no change, but a sign does."""
    return (*all_words(point.text), *re.findall(r"[-−$€£¥<>≤≥](?= ?\d)|(?<=\d)[.%](?=\d|$| \w)", point.text))


def _likeness(old: Point, new: Point) -> float:
    if old.is_row != new.is_row:
        return 0
    shared = 2 * len(old.stems & new.stems) / max(len(old.stems) + len(new.stems), 1)
    is_same_row = old.is_row and old.text.partition("; ")[0] == new.text.partition("; ")[0]
    return shared + _SAME_PLACE * (old.topic == new.topic) + is_same_row


def _edited(old: Point, new: Point) -> str:
    """The new wording with the old beside it: "within 30 days (was 60 days)"."""
    old_text, new_text = old.text, new.text
    if new.is_row:  # only the cell that names it, and those that changed
        cells = old_text.split("; "), new_text.split("; ")
        old_text, new_text = (
            "; ".join([own[0], *(c for c in own[1:] if c not in other)])
            for own, other in (cells, cells[::-1])
        )
    before, after = old_text.split(), new_text.split()
    edits = [
        op for op in SequenceMatcher(None, before, after, autojunk=False).get_opcodes() if op[0] != "equal"
    ]
    is_small = all(tag == "replace" and max(b - a, d - c) <= _EDIT_WORDS for tag, a, b, c, d in edits)
    is_reworded = any({*before[a:b]} & _VERBS for _, a, b, _, _ in edits)  # it would read "(was is 5)"
    if not is_small or is_reworded or (len(edits) > _MOST_EDITS and not new.is_row):
        return f"{new_text} (was: {old_text})"
    for _, a, b, _, d in reversed(edits):
        has_unit = (
            after[d - 1][-1].isdigit()
            and after[d : d + 1] == before[b : b + 1]
            and _is_unit("".join(after[d : d + 1]))
        )
        last = d - 1 + has_unit
        word, was = after[last].rstrip(".,;"), " ".join(before[a : b + has_unit]).rstrip(".,;")
        after[last] = f"{word} (was {was}){after[last][len(word) :]}"
    return " ".join(after)


def _is_unit(word: str) -> bool:
    return bool(stems(word)) and word.lower() != "per"
