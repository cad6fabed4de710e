"""Finds what a question names of one table: its title, its columns, and the values in its cells."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum, auto

from ragctl.answer.tables.amounts import dates_in, numbers_in
from ragctl.answer.tables.columns import is_prose, name_lemmas
from ragctl.answer.tables.terms import Term, Terms, Token, tokens_of
from ragctl.answer.tables.vocabulary import (
    CUES,
    GRAMMAR,
    NEUTRAL,
    are_akin,
    are_synonyms,
    folded,
    lemmas,
)
from ragctl.contract.tables import Column, Holds, Sheet
from ragctl.text.words import STOP_WORDS

_LONGEST_NAME = 8  # in tokens
_MOST_OF_A_TITLE = 0.7
_FEW_VALUES = 200
_COMING_IN = frozenset(lemmas("revenue sale turnover income takings"))
_GOING_OUT = frozenset(lemmas("spend expense expenditure cost purchase"))
_SEASON = re.compile(r"\d{4}[-–/]\d+")
_CODE = re.compile(r"(?i)\b(?!(?:top|over|under|pre|post|eur|usd|gbp|fy)-?\d)[a-z]+[-_]?\d+(?:[a-z]+\d*)?\b")
_BEFORE_A_PLURAL = re.compile(r"(?i)([a-z]+)[-_ ](?=[a-z]+[^su\W]s(?![a-z]))")
_ITEM_BREAK = re.compile(r"[,;/()\n]| and | & ")


class _Fit(IntEnum):
    """Where two readings take as many words, the later of these wins."""

    IN_A_CELL = auto()
    TITLE = auto()
    SYNONYM = auto()
    IN_A_NAME = auto()
    AMOUNT = auto()
    ITEM = auto()  # one of those that a cell lists
    CELL = auto()
    NAME = auto()
    AS_WRITTEN = auto()  # a whole cell: "open" is the State, though a column is called Opened


def terms_of(question: str, sheet: Sheet) -> tuple[Terms, bool]:
    """And whether it opens by naming the table, as "stock list: how many..." does. Those words are left out."""
    title = [lemma for text in sheet.titles for lemma in lemmas(text)]
    lead_in = _lead_in(question, set(title))
    question = question[lead_in:].strip()
    tokens = tokens_of(question)
    readings = [
        *_names(tokens, sheet.columns, set(title)),
        *_values(question, tokens, sheet.columns, set(title)),
        *_titles(tokens, title),
        *((_Fit.AMOUNT, term) for term in numbers_in(question, tokens)),
    ]
    if any(column.holds is Holds.DATE for column in sheet.columns):
        readings += [(_Fit.AMOUNT, term) for term in dates_in(question, tokens)]
    terms = _chosen(readings, tokens, _codes(question, tokens))
    in_cells = {(term.start, term.end): term.cells for _, term in readings if term.mark == "V"}
    for term in terms:
        term.text = question[tokens[term.start].start : tokens[term.end - 1].end]
        term.titles = all(token.lemma in title for token in tokens[term.start : term.end])
        term.qualifies = term.titles and term.lemma in _qualifiers(sheet.titles)
        if term.mark == "N":
            term.cells = in_cells.get((term.start, term.end), {})
            term.text += "+" * question[tokens[term.end - 1].end :].startswith("+")
        elif (
            term.mark in STOP_WORDS and len(term.text) > 1 and term.text.isupper() and not question.isupper()
        ):
            term.mark = "T" if term.text.lower() in sheet.folders else "X"
    return Terms(terms), bool(lead_in)


def _qualifiers(titles: Sequence[str]) -> set[str]:
    """The words that stand before a plural."""
    return {word for title in titles for match in _BEFORE_A_PLURAL.findall(title) for word in lemmas(match)}


def _chosen(
    readings: Iterable[tuple[_Fit, Term]], tokens: Sequence[Token], codes: Sequence[range]
) -> list[Term]:
    """The longest and then the closest, of those that do not overlap or cut a code in two."""

    def merit(reading: tuple[_Fit, Term]) -> tuple[float, int, int]:
        fit, term = reading
        words = sum(token.word not in STOP_WORDS for token in tokens[term.start : term.end])
        return max(words, 1), fit, term.end - term.start

    inside = {at for code in codes for at in code[1:]}
    whole = (
        term for _, term in sorted(readings, key=merit, reverse=True) if not inside & {term.start, term.end}
    )
    free, terms = set(range(len(tokens))), []
    for term in (*whole, *(Term("X", code.start, code.stop) for code in codes)):
        if free >= (span := set(range(term.start, term.end))):
            free -= span
            terms.append(term)
    terms += [Term(tokens[at].word, at, at + 1) for at in free]
    return sorted(terms, key=lambda term: term.start)


def _codes(question: str, tokens: Sequence[Token]) -> list[range]:
    """The tokens of each, such as KP-400, which is neither the number 400 nor like KP-300."""
    inside = (
        [at for at, token in enumerate(tokens) if code.start() <= token.start < code.end()]
        for code in _CODE.finditer(question)
    )
    return [range(each[0], each[-1] + 1) for each in inside if each]


def _lead_in(question: str, title: set[str]) -> int:
    for colon in reversed(list(re.finditer(": ", question))):
        words = lemmas(re.sub(r"\.\w{2,4}$", "", question[: colon.start()]))
        known = sum(word in title for word in words)
        if words and known >= _MOST_OF_A_TITLE * len(words):
            return colon.end()
    return 0


def _titles(tokens: Sequence[Token], title: Sequence[str]) -> Iterator[tuple[_Fit, Term]]:
    joined = f" {' '.join(title)} "
    for start, end in _spans(tokens):
        words = tokens[start:end]
        if f" {' '.join(t.lemma for t in words)} " in joined and not GRAMMAR & {
            words[0].word,
            words[-1].word,
        }:
            yield _Fit.TITLE, Term("T", start, end)


def _names(
    tokens: Sequence[Token], columns: Sequence[Column], title: set[str]
) -> Iterator[tuple[_Fit, Term]]:
    names = {column: name_lemmas(column) for column in columns}
    units = {column: set(lemmas(column.name)) for column in columns if column.holds is Holds.NUMBER}
    asked = {token.lemma for token in tokens}
    for start, end in _spans(tokens):
        span = tokens[start:end]
        words = [token.lemma for token in span if token.word not in STOP_WORDS]
        if STOP_WORDS & {span[0].word, span[-1].word} or all(token.word in GRAMMAR for token in span):
            continue
        fits = {c: fit for c, name in names.items() if (fit := _fit_of_name(span, words, name, c.holds))}
        if _are_opposed(words, title):
            fits = {column: fit for column, fit in fits.items() if fit is not _Fit.SYNONYM}
        if len(span) == 1 and start and tokens[start - 1].word == "many":  # days, of a Duration (days)
            fits |= {
                c: _Fit.IN_A_NAME for c in units if words[0] in units[c] and fits.get(c) is not _Fit.NAME
            }
        if fits:
            # "The population in 2008" names Pop. 2008 better than Pop. 1998, wherever the year stands.
            ranked = sorted(fits, key=lambda c: (-fits[c], -len(asked & {*names[c]}) / len(names[c])))
            best = fits[ranked[0]]
            yield (
                best,
                Term(
                    "C", start, end, columns=ranked, exact=best is _Fit.NAME, is_synonym=best is _Fit.SYNONYM
                ),
            )


def _fit_of_name(
    span: Sequence[Token], words: Sequence[str], name: Sequence[str], holds: Holds
) -> _Fit | None:
    if len(words) > len(name) or (words == ["unit"] and {"price", "cost"} & {*name}):
        return None
    foreign = [word for word in words if not any(are_akin(word, own) for own in name)]
    if not foreign and len(set(words)) == len(set(name)):
        return _Fit.NAME if set(words) == set(name) else _Fit.IN_A_NAME
    if span[0].word in GRAMMAR or all(word[0].isdigit() for word in words):
        return None
    if not foreign:
        return _Fit.IN_A_NAME
    rest = [own for own in name if own not in words]
    is_synonym = len(foreign) == 1 and any(are_synonyms(foreign[0], own, holds) for own in rest)
    return _Fit.SYNONYM if is_synonym and len(span) == len(words) else None


def _are_opposed(words: Sequence[str], title: set[str]) -> bool:
    """The Amount of an expense is not revenue, nor that of a sale spending."""
    sides = (_COMING_IN, _GOING_OUT), (_GOING_OUT, _COMING_IN)
    return any(one & {*words} and other & title and not one & title for one, other in sides)


def _values(
    question: str, tokens: Sequence[Token], columns: Sequence[Column], title: set[str]
) -> Iterator[tuple[_Fit, Term]]:
    found: dict[tuple[int, int], dict[Column, dict[str, _Fit]]] = defaultdict(lambda: defaultdict(dict))
    for column in columns:
        for start, end, text, fit in _in_cells(question, tokens, column):
            found[start, end][column][text] = max(fit, found[start, end][column].get(text, fit))
    for (start, end), by_column in found.items():
        best = max(max(fits.values()) for fits in by_column.values())
        if best < _Fit.CELL and title.issuperset(token.lemma for token in tokens[start:end]):
            best = _Fit.IN_A_CELL  # in a list of schools, "schools" is not those with School in their names
        least = min(best, _Fit.ITEM)
        cells = {
            column: frozenset(text for text, fit in fits.items() if fit >= min(least, max(fits.values())))
            for column, fits in by_column.items()
        }
        ranked = sorted(cells, key=lambda column: (-max(by_column[column].values()), is_prose(column)))
        likeliest = [column for column in ranked if max(by_column[column].values()) >= min(best, _Fit.CELL)]
        first = likeliest[0]
        if best is _Fit.IN_A_CELL and len(cells[first]) == len(first.values.keys() - {""}) > 1:
            yield best, Term("C", start, end, columns=[first])  # "IP", of IP54 and IP55
        else:
            is_exact = best >= _Fit.CELL or (best is _Fit.ITEM and not is_prose(first))
            yield best, Term("V", start, end, columns=likeliest, cells=cells, exact=is_exact)


def _in_cells(question: str, tokens: Sequence[Token], column: Column) -> Iterator[tuple[int, int, str, _Fit]]:
    """Each run of tokens that is a run of words in one of the column's cells."""
    asked = [token.lemma for token in tokens]
    typed = [question[token.start : token.end] for token in tokens]
    is_small = len(column.values) <= _FEW_VALUES
    for text in _worded(column) if is_small else _sharing_words(_worded(column), tokens):
        words = lemmas(text)
        if is_small and column.repeats:
            yield from ((start, end, text, _Fit.ITEM) for start, end in _abbreviations(text, typed))
        for start, end, at in _common_runs(asked, words):
            run = tokens[start:end]
            fit = _fit_of_cell(run, text, words, at)
            if fit is _Fit.CELL and text.lower() == " ".join(typed[start:end]).lower() != column.name.lower():
                fit = _Fit.AS_WRITTEN
            if (
                len(text) == 2
                and text.isupper()
                and run[0].word.removesuffix("s") != text.lower()[: len(run[0].word)]
            ):
                continue  # "hours" are not HR
            if _says_enough(run, fit) or (fit >= _Fit.CELL and _is_spelled_out(text, typed, start)):
                yield start, end, text, fit


def _worded(column: Column) -> list[str]:
    """Its different texts, less the plain numbers and dates."""
    return [
        text for text, value in column.values.items() if text and (value is None or _SEASON.fullmatch(text))
    ]


def _sharing_words(texts: Sequence[str], tokens: Sequence[Token]) -> list[str]:
    """Those that have the start of one of the words. Taking 100,000 apart would take seconds."""
    words = {w for token in tokens if token.word not in STOP_WORDS for w in (token.word, token.lemma)}
    openings = sorted({re.escape(w if w[0].isdigit() else w[: max(len(w) - 2, 3)]) for w in words})
    has_one = re.compile("|".join(openings) or "$^").search
    return [text for text in texts if has_one(folded(text))]


def _fit_of_cell(run: Sequence[Token], text: str, words: Sequence[str], at: int) -> _Fit:
    if len(run) == len(words):
        return _Fit.CELL
    items = _ITEM_BREAK.split(text)
    is_listed = len(items) > 1 and list(words[at : at + len(run)]) in map(lemmas, items)
    # "Engineers" are senior engineers too.
    is_its_noun = at + len(run) == len(words) and run[-1].word.endswith("s") and not text.endswith("s")
    return _Fit.ITEM if is_listed or is_its_noun else _Fit.IN_A_CELL


def _abbreviations(cell: str, typed: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where the question has HR for a cell's Human Resources, or the other way round."""
    initials = "".join(word[0] for word in cell.split() if word[0].isupper())
    for at in range(1, len(typed)):
        if len(initials) > 1 and typed[at] == initials and initials.lower() not in STOP_WORDS:
            yield at, at + 1
        words = typed[at : at + len(cell)]
        if len(cell) > 1 and "".join(word[0] for word in words) == cell and all(map(str.istitle, words)):
            yield at, at + len(cell)


def _common_runs(asked: Sequence[str], words: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """Where each starts and ends among the asked words, and where it starts among the others."""
    for at, word in enumerate(words):
        for start, first in enumerate(asked):
            if first == word or (len(word) > 4 and first.startswith(word) and are_akin(first, word)):
                length = 1
                yield start, start + 1, at
                while (following := asked[start + length : start + length + 1]) and following == words[
                    at + length : at + length + 1
                ]:
                    length += 1
                    yield start, start + length, at


def _says_enough(run: Sequence[Token], fit: _Fit) -> bool:
    """Any cell may have a small word or a number in it by chance."""
    if fit is not _Fit.IN_A_CELL:
        words = [token.word for token in run]
        return not STOP_WORDS.issuperset(words) and (len(run) > 1 or words[0] not in CUES)
    if GRAMMAR & {run[0].word, run[-1].word}:
        return False
    return len(run) > 1 or (len(run[0].word) > 1 and run[0].lemma not in NEUTRAL)


def _is_spelled_out(cell: str, typed: Sequence[str], at: int) -> bool:
    """As IT and grade A are, which would otherwise be small words."""
    is_object = len(cell) > 1 and typed[at - 1] in ("in", "for", "from", "of")
    return at > 0 and cell.isupper() and cell != "I" and (typed[at] == cell or is_object)


def _spans(tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    for start in range(len(tokens)):
        yield from ((start, end) for end in range(start + 1, min(start + _LONGEST_NAME, len(tokens)) + 1))
