"""The evidence as the generator sees it, the sentences of it that it may quote, and their language."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ragctl.answer.evidence.excerpt import GAP, Excerpt, pieces_of
from ragctl.answer.evidence.versions import age, are_versions
from ragctl.contract.blocks import Kind
from ragctl.contract.passages import Passage
from ragctl.runtime.lookup import shared_length
from ragctl.text.languages import language_of

_MARKER = re.compile(r"^(?:[-*+•]|\d{1,3}[.)])(?: |$)")


def shown(read: Sequence[Excerpt]) -> str:
    """Reading costs by the token, so a label does not repeat what the one before it said."""
    lines, passages = list[str](), [excerpt.passage for excerpt in read]
    for before, passage, excerpt in zip([None, *passages], passages, read, strict=False):
        if before is None or (before.path, before.date) != (passage.path, passage.date):
            lines += [""] * bool(before) + [f"Document: {passage.label}{_standing(passage, passages)}"]
        elif before.label != passage.label:
            own = passage.label.split(" > ")
            shared = shared_length(before.label.split(" > "), own)
            lines.append(f"Section: {' > '.join(own[shared:] or own[-1:])}")
        elif before.id + 1 != passage.id:
            lines.append(GAP)
        lines.append(excerpt.text)
    return "".join(f"{line}\n" for line in lines)


def _standing(passage: Passage, others: Sequence[Passage]) -> str:
    """Its date, and which of several versions it is, since a small model compares dates badly."""
    date = (passage.date or "")[:10]
    notes = [date] * (passage.dated_by_author and date[:4] not in passage.label)
    if versions := [other for other in others if are_versions(passage, other)]:
        notes.append("latest" if age(passage) >= max(map(age, versions)) else "earlier")
    return f" ({', '.join(notes)})" if notes else ""


def whole(passage: Passage) -> Excerpt:
    return Excerpt.of(passage, pieces_of(passage), named=False)


def quotable(read: Sequence[Excerpt]) -> dict[str, Excerpt]:
    """Sentences and rows by their words, on one line and with no bullet. Of equal ones, the first is meant."""
    units = (
        replace(excerpt, pieces=pieces)
        for excerpt in reversed(read)
        for pieces in ([excerpt.pieces] if excerpt.passage.chunk.record else zip(excerpt.pieces))
    )
    by_words = {_MARKER.sub("", " ".join(unit.text.split())): unit for unit in units}
    return {words: unit for words, unit in by_words.items() if words}


def language_in(passages: Sequence[Passage]) -> str | None:
    """Of their prose. Cells and code are in no language."""
    parts = ((passage.chunk.text, part) for passage in passages for part in passage.chunk.parts)
    return language_of(
        " ".join(text[p.start : p.end] for text, p in parts if p.kind in (Kind.PROSE, Kind.LIST))
    )
