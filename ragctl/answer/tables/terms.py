"""What a question gives a query to work with: the cells that it names, its numbers, its dates and its other words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from ragctl.answer.check import exact
from ragctl.answer.tables.mentions import FILLER, Mention, mentions, title_words
from ragctl.answer.tables.sheet import Column, Sheet, folded
from ragctl.text.dates import date_readings, month_named
from ragctl.text.quantities import quantity
from ragctl.text.words import stems

# They say what to do with the rows, and not which rows.
OPERATING = frozenset(
    folded(
        """many much number count total sum altogether combined overall all each every per average avg mean median
        most least top highest lowest largest smallest biggest first last latest earliest next previous only
        more less fewer over under above below before after between since until both same other different
        distinct unique percent percentage share difference list name show give tell row record entry item one
        not no without except than time table listed yes"""
    )
)
SUPERLATIVE = re.compile(r"most|least|first|last|top|best|worst|(?!interest|request|harvest)[a-z]{3,}est")
SPEAKS_OF_NOW = re.compile(
    r"(?i)\b(?:(?:last|this|next|past) (?:\d+ )?(?:day|week|month|quarter|year)|today|yesterday|overdue|expired)"
)
_NUMERIC_DATE = re.compile(r"\b\d+(?:[/.-]\d+){2}\b|\b\d{4}-\d\d\b")
_MAY = re.compile(r"(?i)\b(?:in|of|since|before|after|until|for|to|and|from) may\b|may \d|\d may")
_CLOCK = re.compile(r"\b\d+(?::\d\d)+(?:\.\d+)?")
_SCALED = re.compile(r"\d[\d.,]*(?:k\b| (?:thousand|million|billion))")
_MOST_CELLS, _MOST_RANKED = 6, 100


@dataclass(frozen=True)
class Terms:
    question: str
    sheets: Sequence[Sheet]

    @cached_property
    def words(self) -> list[str]:
        return folded(self.question)

    @cached_property
    def titles(self) -> set[str]:
        return title_words(self.sheets)

    @cached_property
    def names(self) -> set[str]:
        """The words of the tables' titles and columns."""
        return self.titles.union(*(column.words for sheet in self.sheets for column in sheet.columns))

    @cached_property
    def mentions(self) -> list[Mention]:
        """The cells that have most of the question come first."""
        found = (mention for sheet in self.sheets for mention in mentions(self.question, sheet))
        asked = set(self.words) - self.titles - FILLER
        telling = [m for m in found if self._own(m) or (m.is_whole and not self._is_in_a_title(m))]
        # A name that is in two columns is meant in the one that the question names.
        settled = {m.words for m in telling if m.is_whole and m.column.words and asked >= set(m.column.words)}
        telling = [m for m in telling if m.words not in settled or asked >= set(m.column.words)]
        return sorted(telling, key=lambda m: (not m.is_whole, -len(asked.intersection(folded(m.text)))))

    def cells(self, column: Column) -> list[str]:
        return [mention.text for mention in self.mentions if mention.column is column][:_MOST_CELLS]

    @cached_property
    def conditions(self) -> dict[range, list[Mention]]:
        """The stretches of the question that surely name a cell: all of it, or two of its words and more."""
        sure = [m for m in self.mentions if (own := self._own(m)) and (m.is_whole or len(own) > 1)]
        sure = [m for m in sure if not all(self.words[at].isdigit() for at in m.words)]
        longest = [m for m in sure if not any(set(m.words) < set(other.words) for other in sure)]
        longest.sort(key=lambda mention: (mention.words.start, mention.words.stop))
        return {words: list(same) for words, same in groupby(longest, lambda mention: mention.words)}

    @cached_property
    def named_cells(self) -> set[str]:
        """The words of those stretches."""
        return {self.words[at] for words in self.conditions for at in words}

    @cached_property
    def numbers(self) -> list[str]:
        """Less those of a title that it gives."""
        return self._numbers_beside({word for word in self.titles if self.words.count(word) == 1})

    @cached_property
    def own_numbers(self) -> list[str]:
        """Those that must be in a condition: they are part of no name, and do not say how many to rank."""
        named = self.names | self.named_cells
        return [number for number in self._numbers_beside(named) if number != str(self.ranks)]

    @cached_property
    def ranks(self) -> int | None:
        """The 3 of "top 3" or "the three dearest"."""
        if SPEAKS_OF_NOW.search(self.question):
            return None
        for before, word, after in zip(["", *self.words], self.words, [*self.words[1:], ""], strict=False):
            is_a_length = before in ("top", "bottom", "first", "last") or (
                SUPERLATIVE.fullmatch(after) and before not in self.names  # and not "week 12 highest"
            )
            if is_a_length and (found := _numbers_in(word)) and 1 < float(found[0]) <= _MOST_RANKED:
                return int(found[0])
        return None

    def _numbers_beside(self, named: set[str]) -> list[str]:
        return _numbers_in(" ".join(word for word in self.question.split() if not set(folded(word)) <= named))

    @property
    def clocks(self) -> list[str]:
        return _CLOCK.findall(self.question)

    @cached_property
    def days(self) -> list[str]:
        """Those that it writes in figures, and that have one reading."""
        readings = (set(date_readings(found).values()) for found in _NUMERIC_DATE.findall(self.question))
        return [days.pop() for days in readings if len(days) == 1]

    @cached_property
    def months(self) -> list[int]:
        named = self.names | self.named_cells | ({"may"} if not _MAY.search(self.question) else set())
        words = (word for word in self.words if word not in named)
        return list(filter(None, map(month_named, words)))

    @cached_property
    def phrases(self) -> list[str]:
        """Its runs of words that might be in a cell. With them a query can ask for what no row has, and be told so."""
        return [
            phrase for phrase in dict.fromkeys(self._phrases()) if not SUPERLATIVE.fullmatch(phrase.lower())
        ]

    def speaks_of(self, column: Column) -> bool:
        return bool(stems(self.question) & stems(" ".join(column.words)))

    @property
    def is_negated(self) -> bool:
        words = (word for word in self.question.split() if not set(folded(word)) <= self.names)
        return exact.is_negated(" ".join(words)) and not any(
            exact.is_negated(m.text) for m in self.mentions if m.is_whole
        )

    def is_idle(self, word: str) -> bool:
        return word in FILLER or word in OPERATING or word in self.names or stems(word) <= self._roots

    @cached_property
    def _roots(self) -> set[str]:
        return stems(" ".join(self.names))

    def _is_in_a_title(self, mention: Mention) -> bool:
        words = (self.words[at] for at in mention.words)
        return all(word in self.titles and self.words.count(word) == 1 for word in words)

    def _own(self, mention: Mention) -> list[str]:
        words = [self.words[at] for at in mention.words]
        if mention.is_whole:  # "open" is a value though a column is called Opened, and so is berth A
            return [word for word in words if word not in self.names and word not in OPERATING]
        return [word for word in words if not self.is_idle(word)]

    def _phrases(self) -> Iterator[str]:
        for mention in self.mentions:
            yield " ".join(self.words[mention.words.start : mention.words.stop])
        written = [word.strip("?!.,:;()\"“”'‘’") for word in self.question.split()]
        runs = groupby(written, lambda word: word[:1].isalpha() and not all(map(self.is_idle, folded(word))))
        for words in (list(run) for is_telling, run in runs if is_telling):
            for phrase in (*words, *map(" ".join, pairwise(words))):
                singular = " ".join(folded(phrase))
                yield from (phrase, phrase.capitalize(), singular, singular.capitalize())


def _numbers_in(text: str) -> list[str]:
    """Less those of a date, a time or a code."""
    text = _CLOCK.sub(" ", _NUMERIC_DATE.sub(" ", re.sub(r"\b[^\W\d_]+-?\d[\w/-]*", " ", text)))
    amounts = filter(None, map(quantity, _SCALED.findall(text)))
    plain = (
        n for n in exact.numbers(_SCALED.sub(" ", text)) if re.fullmatch(r"-?\d+(?:\.\d+)?", n, re.ASCII)
    )
    return sorted({*plain, *(f"{amount.values['.']:.15g}" for amount in amounts if "." in amount.values)})
