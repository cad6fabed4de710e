"""Cuts an entry down to the point, within a number of words."""

import re
from collections.abc import Sequence

from ragctl.answer.evidence.excerpt import Excerpt, Piece, pieces_of, term_of, with_what_it_needs
from ragctl.answer.question import Question
from ragctl.contract.blocks import Kind
from ragctl.contract.passages import Passage
from ragctl.text import spans
from ragctl.text.words import all_words

ANY = Question("", {})  # favours no sentence, so an entry is trimmed to its opening
_WHOLE_ENTRY_WORDS = 100
_CLAUSE_END = re.compile(r"[,;:)]$")


def by_relevance(question: Question, pieces: Sequence[Piece], span: str) -> list[Piece]:
    """The piece that has the judge's span comes first, then those that have most of the question."""
    return sorted(pieces, key=lambda piece: -(2 * share_of(span, piece.text) + question.coverage(piece.text)))


def share_of(span: str, text: str) -> float:
    """1 if `text` has the span's words in a row; less if they are scattered, or some are missing."""
    wanted, found = all_words(span), all_words(text)
    if wanted and f" {' '.join(wanted)} " in f" {' '.join(found)} ":
        return 1.0
    return 0.7 * len(set(wanted) & set(found)) / max(len(set(wanted)), 1)


def trimmed(question: Question, passage: Passage, span: str, words: int, *, fill: bool) -> Excerpt:
    """The most relevant piece with what it needs; and with `fill`, as many of the others as fit."""
    pieces, question = pieces_of(passage), question.within(passage.label)
    ranked = by_relevance(question, pieces, span)
    best = ranked[0]
    chosen = Excerpt.of(passage, [best])
    if chosen.words > words:
        room = max(words - (chosen.words - best.words), words // 2)
        return Excerpt.of(passage, [_window(question, best, span, room)])
    at = pieces.index(best)
    # Of equally relevant pieces, the nearest, and rather one that follows than one that precedes.
    nearby = sorted(pieces, key=lambda p: abs(pieces.index(p) - at - 0.25) - 4 * question.coverage(p.text))
    if fill and words < _WHOLE_ENTRY_WORDS:  # a brief answer does not wander into other paragraphs
        nearby = [piece for piece in nearby if piece.part == best.part or question.coverage(piece.text)]
        if best.kind is Kind.LIST:  # nor into the other items of a list, which are other answers
            nearby = [
                piece for piece in nearby if question.coverage(piece.text) >= question.coverage(best.text)
            ]
    elif fill and (term_of(passage) or best.part == pieces[0].part):  # it says what the thing is
        nearby.insert(0, pieces[0])
    for piece in with_what_it_needs(best, pieces) + nearby * fill:
        if (longer := Excerpt.of(passage, [*chosen.pieces, piece])).words <= words:
            chosen = longer
    return chosen


def opening(piece: Piece, words: int) -> Piece:
    return piece if piece.words <= words else _window(ANY, piece, "", words)


def _window(question: Question, piece: Piece, span: str, most: int) -> Piece:
    """The best stretch of a sentence that is too long, between clauses if it can be."""
    words = spans.words(piece.text)
    breaks = {0, len(words)} | {n for n, (a, b) in enumerate(words, 1) if _CLAUSE_END.search(piece.text[a:b])}

    def worth(stretch: tuple[int, int]) -> float:
        first, stop = stretch
        text = piece.text[words[first][0] : words[stop - 1][1]]
        whole = (first in breaks) + (stop in breaks) + (first == 0) / 2
        return 4 * share_of(span, text) + question.coverage(text) + 0.2 * whole + (stop - first) / most

    stretches = [
        (first, stop)
        for first in range(len(words))
        for stop in range(first + 1, min(first + most, len(words)) + 1)
        if stop in breaks or stop == first + most
    ]
    first, stop = max(stretches, key=worth)
    start, end = words[first][0], words[stop - 1][1]
    text = "…" * (first > 0) + piece.text[start:end] + "…" * (stop < len(words))
    return piece._replace(start=piece.start + start, end=piece.start + end, text=text)
