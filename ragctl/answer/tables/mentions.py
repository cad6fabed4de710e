"""The cells that a question or a query's literal names, however it spells them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ragctl.answer.tables.sheet import Column, Sheet, folded
from ragctl.contract.blocks import Holds
from ragctl.contract.paths import pure_path
from ragctl.text.words import STOP_WORDS

FILLER = frozenset(folded(" ".join(STOP_WORDS)))

_MANY = 2000  # past so many different cells, those with nothing of the question are passed over unread
_LONGEST = 120  # a longer cell is prose, and shares words with any question
_SPELLING = re.compile(r"[\w\s.\u0300-\u036f]|(?<=\w)-(?=\w)")
_NEGATIONS = frozenset({"not", "no", "non"})


class Mention(NamedTuple):
    column: Column
    text: str
    words: range  # of the question's
    is_whole: bool  # they are all of the cell's words


def mentions(question: str, sheet: Sheet) -> list[Mention]:
    """The longest first. "Leeds" is not mentioned where "Leeds East" is."""
    asked = folded(question)
    telling = (set(asked) - FILLER) | {
        letter.lower() for letter in re.findall(r"(?<=\w )[A-HJ-Z]\b", question)
    }
    found = [
        Mention(column, text, run, len(run) == len(words))
        for column in sheet.columns
        if column.holds is Holds.TEXT
        for text in _likely(column, telling)
        if (run := _longest_run(asked, words := folded(text)))
        and telling.intersection(asked[run.start : run.stop])
    ]
    whole = {mention.words for mention in found if mention.is_whole}
    kept = (
        mention
        for mention in found
        if not any(
            set(mention.words) < set(other) or (mention.words == other and not mention.is_whole)
            for other in whole
        )
    )
    return sorted(kept, key=lambda mention: (not mention.is_whole, -len(mention.words)))


def cells_meant(literal: str, column: Column, *, within: bool) -> tuple[list[str], bool]:
    """The cells that are `literal`, or list it; failing those, or `within`, those that have its words. And if so."""
    wanted = folded(literal)
    candidates = {text: folded(text) for text in _likely(column, wanted, longest=None)} if wanted else {}
    alike = [text for text, words in candidates.items() if "".join(words) == "".join(wanted)]
    same = [text for text in alike if is_the_same(text, literal)] or [literal] * (literal in column.counts)
    if (same or alike) and not within:
        return list(dict.fromkeys([*(same or alike), *_listing(wanted, column)])), False
    having = [
        text
        for text, words in candidates.items()
        if set(wanted) <= set(words)
        and (len(words) > len(wanted) + 1 or not _NEGATIONS & (set(words) - set(wanted)))
    ]
    return having or alike, len(having) > len(alike)


def is_the_same(one: str, other: str) -> bool:
    """Leeds, LEEDS and "Leeds." are. C and C++ are not."""
    return folded(one) == folded(other) and _SPELLING.sub("", one) == _SPELLING.sub("", other)


def title_words(sheets: Iterable[Sheet]) -> set[str]:
    """What the tables go by, with their folders and their files' suffixes."""
    paths = [(pure_path(sheet.found.path), sheet) for sheet in sheets]
    return {
        word
        for path, sheet in paths
        for word in folded(" ".join([path.parent.name, path.name, *sheet.titles]))
    }


def _listing(wanted: list[str], column: Column) -> Iterator[str]:
    """As "Soye, Walker" lists Soye. "Smith, John" does not list Smith unless a third is listed somewhere."""
    lists = [str(value) for value in column.counts if re.search("[,;] ", str(value))]
    if any(";" in text or text.count(", ") > 1 for text in lists):
        yield from (text for text in lists if wanted in map(folded, re.split("[,;] ", text)))


def _likely(column: Column, words: Iterable[str], longest: int | None = _LONGEST) -> Iterable[str]:
    texts = [str(value) for value in column.counts if not longest or len(str(value)) <= longest]
    if len(texts) <= _MANY:
        return texts
    has_one = re.compile(
        "|".join(re.escape(word.removesuffix("y")) for word in words) or "$^", re.IGNORECASE
    ).search
    return [text for text in texts if has_one(text) or not text.isascii()]


def _longest_run(asked: Sequence[str], words: Sequence[str]) -> range:
    """Of the question's words that a cell has too, in the same order."""
    best = range(0)
    for offset, word in enumerate(words):
        for start in (at for at, other in enumerate(asked) if other == word):
            pairs = zip(asked[start:], words[offset:], strict=False)
            length = next(
                (n for n, (a, b) in enumerate(pairs) if a != b), min(len(asked) - start, len(words) - offset)
            )
            best = max(best, range(start, start + length), key=len)
    return best
