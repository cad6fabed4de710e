"""Numbered and bulleted paragraphs: a procedure is read whole, and a contract a clause at a time."""

import re
from collections.abc import Iterator, Sequence
from statistics import fmean

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.word.elements import Paragraph
from ragctl.extract.word.numbering import BULLET

_CLAUSE_NUMBER = re.compile(r"\w\.\d|§|(?:article|artikel|section|clause|rule)\b", re.IGNORECASE)
_LIMB = re.compile(rf"{BULLET}.*|\(?[a-z]+[.)]")
_OBLIGATION = re.compile(r"\b(?:shall|hereby|agrees?|agreement|part(?:y|ies))\b", re.IGNORECASE)
_MAX_STEP_CHARS = 200  # on average
_MAX_NOTES_BETWEEN_STEPS = 3


def is_clause_number(label: str) -> bool:
    return bool(_CLAUSE_NUMBER.search(label))


def end_of_list(paragraphs: Sequence[Paragraph], start: int) -> int:
    """Where the list at `start` stops. It goes on past a note if the count does."""
    stop, series = start, set()
    while stop < len(paragraphs):
        if item := paragraphs[stop].item:
            starts_again = item.level == 0 and not item.resumes and not item.label.startswith(BULLET)
            if starts_again and stop > start:
                break
            series.add(item.series)
            stop += 1
            continue
        ahead = range(stop + 1, min(stop + _MAX_NOTES_BETWEEN_STEPS + 1, len(paragraphs)))
        at = next((at for at in ahead if paragraphs[at].item), stop)
        item = paragraphs[at].item
        if not (item and item.resumes and item.series in series) or paragraphs[at - 1].text.endswith(":"):
            break
        stop = at
    return stop


def clauses_and_lists(paragraphs: Sequence[Paragraph], lead_in: str) -> Iterator[Block]:
    top = min(found.item.level for found in paragraphs if found.item)
    if not _are_clauses(paragraphs, top, lead_in):
        yield _list(paragraphs)
        return
    limbs: list[Paragraph] = []  # (a) and (b), which finish the sentence of the clause above them
    for found in paragraphs:
        item = found.item
        if item and (_LIMB.fullmatch(item.label) or (item.level > top and not is_clause_number(item.label))):
            limbs.append(found)
            continue
        if limbs:
            yield _list(limbs)
            limbs = []
        yield Block(Kind.PROSE, found.labelled)
    if limbs:
        yield _list(limbs)


def _are_clauses(paragraphs: Sequence[Paragraph], top: int, lead_in: str) -> bool:
    labels = [found.item.label for found in paragraphs if found.item]
    if lead_in.endswith(":") and not is_clause_number(labels[0]) and not _OBLIGATION.search(lead_in):
        return False
    if any(map(is_clause_number, labels)):
        return True
    numbered = [
        found.text
        for found in paragraphs
        if found.item and found.item.level == top and re.search(r"\d", found.item.label)
    ]
    binding = sum(bool(_OBLIGATION.search(text)) for text in numbered)
    return bool(numbered) and (3 * binding > len(numbered) or fmean(map(len, numbered)) > _MAX_STEP_CHARS)


def _list(paragraphs: Sequence[Paragraph]) -> Block:
    top = min(found.item.level for found in paragraphs if found.item)
    lines, indent = [], ""
    for found in paragraphs:
        if found.item:
            indent = "  " * (found.item.level - top)
        text = found.labelled.replace("\n", f"\n  {indent}")
        lines.append(f"{indent}{text}" if found.item else f"  {indent}{text}")
    return Block(Kind.LIST, "\n".join(lines))
