"""FTS5's terms as tsvectors and tsqueries. PostgreSQL's own parser and stemmer would match other chunks."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ragctl.store.sqlite.stemming import terms_of
from ragctl.text.words import index_terms, is_unspaced

_MAX_TERM_CHARS = 500  # a lexeme has at most 2,046 bytes
_MAX_PLACE, _MAX_PLACES = 16_383, 255


def tsvector(terms: Sequence[str]) -> bytes:
    """In its binary form, which COPY takes."""
    places = _places(terms[:_MAX_PLACE])
    entries = sorted((lexeme.encode(), found[:_MAX_PLACES]) for lexeme, found in places.items())
    return struct.pack(">i", len(places)) + b"".join(
        lexeme + struct.pack(f">xH{len(found)}H", len(found), *found) for lexeme, found in entries
    )


def lexemes(words: Sequence[str]) -> list[str]:
    """One character of an unspaced script stands for the pairs that it starts."""
    return [
        _starting_with(term) if len(term) == 1 and is_unspaced(term) else _lexeme(term)
        for term in terms_of([" ".join(words)])[0]
    ]


def lexemes_in(text: str) -> set[str]:
    """Those by which a chunk with this text is found."""
    return set(_places(terms_of([index_terms(text)])[0]))


def any_of(wanted: Iterable[str]) -> str:
    return " | ".join(map(_quoted, wanted))


def in_a_row(wanted: Iterable[str]) -> str:
    return " <-> ".join(map(_quoted, wanted))


def _places(terms: Sequence[str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = defaultdict(list)
    for place, term in enumerate(terms, 1):
        places[_lexeme(term)].append(place)
        if is_unspaced(term):
            places[_starting_with(term[0])].append(place)
    return places


def _lexeme(term: str) -> str:
    return term[:_MAX_TERM_CHARS] or "?"


def _starting_with(character: str) -> str:
    return f"{character}*"


def _quoted(lexeme: str) -> str:
    return f"'{lexeme}'"  # FTS5's terms have no quotes or backslashes
