"""Which documents a loose name means: "the October ops meeting", "v2 of the expenses policy"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from ragctl.answer.documents.points import ENVELOPE
from ragctl.answer.evidence.versions import age, are_versions, unmarked
from ragctl.contract.library import Document, Library
from ragctl.contract.passages import Passage
from ragctl.contract.paths import pure_path
from ragctl.text.dates import MONTH_NAMES, date_in, month_named
from ragctl.text.words import all_words, content_words, index_terms, stems

_MAX_CONSIDERED = 2000
_MONTH = re.compile(rf"(?<![^\W_])(?:{MONTH_NAMES})(?![^\W_])", re.IGNORECASE)
_DAY = re.compile(
    rf"\b([0-3]?\d)(?:st|nd|rd|th)? (?:of )?(?={MONTH_NAMES})|(?<=[a-z] )([0-3]?\d)(?:st|nd|rd|th)?\b", re.I
)
_YEAR = re.compile(r"(?<![\w-])(?:19|20)\d\d(?:-[01]\d(?:-[0-3]\d)?)?\b")
_VERSION = re.compile(
    r"(?<![^\W_])(?:v|ver|version|rev|revision|issue|edition)[ ._-]?(\d+(?:\.\d+)*|(?-i:[A-Z])\b)", re.I
)
_OLDER = re.compile(r"\b(?:old|older|previous|earlier|former|original|prior)\b", re.IGNORECASE)
_NEWER = re.compile(r"\b(?:new|newer|newest|latest|last|current|recent|updated|revised)\b", re.IGNORECASE)
# What people call a document. Its name need not have the word, and another of the same line will do.
_GENRES = [
    stems(line)
    for line in (
        "meeting minutes notes standup",
        "email mail message thread correspondence conversation exchange chain discussion eml msg mbox",
        "policy rules procedure guidelines guidance",
        "manual guide handbook man readme documentation docs instructions",
        "datasheet sheet spec specification brochure leaflet catalogue",
        "spreadsheet table register list csv xlsx",
        "contract agreement",
        "presentation slides deck pptx",
        "report postmortem paper article memo letter newsletter writeup pdf docx",
    )
]
MEETING, MAIL = _GENRES[:2]
_ANY_GENRE = frozenset[str]().union(*_GENRES)
_PERIODICAL = stems("meeting minutes standup report newsletter")
_QUARTERS = ("first", "second", "third", "fourth")
_QUARTER = re.compile(rf"\b({'|'.join(_QUARTERS)})[ -]quarter\b", re.IGNORECASE)
_TITLE_WORDS = 12
_FILLER = stems(
    """document doc file page text section chapter part version one whole entire content situation story issue
    matter status going say said happened up most please me us all both two between short brief briefly quick
    year month regarding concerning company"""
)


@dataclass(frozen=True)
class Name:
    """A phrase, taken apart."""

    words: tuple[str, ...]  # to search with
    keys: frozenset[str]  # the stems that tell this document from others
    genres: frozenset[str]
    year: str = ""  # or a whole date, in ISO 8601
    month: int | None = None
    day: int | None = None
    version: str = ""
    is_older: bool = False
    is_newer: bool = False

    @classmethod
    def of(cls, phrase: str) -> "Name":
        phrase = _with_quarters(phrase)
        version, rest = _VERSION.search(phrase), _VERSION.sub(" ", phrase)
        year, month = _YEAR.search(rest), _MONTH.search(rest)
        day = _DAY.search(rest) if month else None
        for mark in (_YEAR, *[_DAY] * bool(day), _MONTH, _OLDER, _NEWER):
            rest = mark.sub(" ", rest)
        words = tuple(word for word in content_words(rest) if not stems(word) <= _FILLER)
        found = frozenset(stems(" ".join(words)))
        genres = found & _ANY_GENRE
        return cls(
            words,
            found - genres,
            genres,
            year[0] if year else "",
            month_named(month[0]) if month else None,
            int(day[1] or day[2]) if day else None,
            version[1].lower() if version else "",
            bool(_OLDER.search(phrase)),
            bool(_NEWER.search(phrase)),
        )

    @property
    def is_dated(self) -> bool:
        return bool(self.year or self.month or self.version)

    def fits(self, opening: Passage) -> bool:
        """Whether the document has this name's date and version, so far as it gives any."""
        titled, date = _titled(opening), date_of(opening)
        months = {month_named(month) for month in _MONTH.findall(titled)} | {int(date[5:7] or 0)}
        return (
            (date.startswith(self.year) or self.year in titled)
            and self.month in (None, *months)
            and (self.day is None or int(date[8:10] or self.day) == self.day)
            and self.version.removesuffix(".0") in ("", _version_of(opening).removesuffix(".0"))
        )


@dataclass(frozen=True)
class Match:
    document: Document
    score: float
    named: frozenset[str]  # the keys that its name and title have
    unnamed: frozenset[str]  # the other keys, which may be what the question wants from it


def matches(name: Name, library: Library) -> list[Match]:
    """The documents that go by this name, whatever their dates. The best first, and of equals the newest."""
    akin = [word for genre in _GENRES if genre & name.genres for word in sorted(genre)]
    documents = library.documents([*name.words, *akin], _MAX_CONSIDERED)
    found = (match for document in documents if (match := _match(name, document)))
    return sorted(found, key=lambda match: (match.score, newness(match.document.opening)), reverse=True)


def foremost(found: Sequence[Match]) -> list[Match]:
    return [match for match in found if match.score == found[0].score]


def is_mail(opening: Passage) -> bool:
    return ENVELOPE.search(opening.chunk.text) is not None


def newness(opening: Passage) -> tuple[object, ...]:
    is_current, _, *rest = age(opening)
    numbers = [part.zfill(8) for part in _version_of(opening).split(".")]
    return is_current, date_of(opening), numbers, *rest


def are_kin(one: Passage, other: Passage) -> bool:
    """Whether two documents are versions of one, or issues of one series."""
    stems_ = [pure_path(opening.path).stem for opening in (one, other)]
    lettered = all(map(_VERSION.search, stems_)) and stems_[0] != stems_[1]
    first, second = (unmarked(_VERSION.sub(" ", stem)) for stem in stems_)
    return are_versions(one, other) or (lettered and first == second)


def is_periodical(passage: Passage) -> bool:
    """Minutes and reports follow one another. The newest does not replace the others, as a policy's does."""
    return bool(_PERIODICAL & stems(_titled(passage)))


def document_of(passage: Passage, library: Library) -> Document | None:
    found = library.documents(all_words(file_name(passage))[:-1], _MAX_CONSIDERED)
    return next((document for document in found if document.opening.path == passage.path), None)


def is_of_genre(name: Name, opening: Passage) -> bool:
    folder = pure_path(opening.path).parent.name.encode(errors="replace").decode()
    known = stems(f"{folder} {file_name(opening)} {_title(opening)}") | (MAIL if is_mail(opening) else set())
    return any(genre & name.genres and genre & known for genre in _GENRES)


def date_of(opening: Passage) -> str:
    """As its author gives it, in ISO 8601 and no more exactly. Empty if the author does not."""
    stated = [opening.chunk.date, date_in(_title(opening)), date_in(pure_path(opening.path).stem)]
    others = [date_in(opening.body), opening.date if opening.dated_by_author and not any(stated) else None]
    first, *rest = [*filter(None, stated + others), ""]
    return next((date for date in rest if date.startswith(first) and date > first), first)


def file_name(opening: Passage) -> str:
    return pure_path(opening.path).name.encode(errors="replace").decode()


def _title(opening: Passage) -> str:
    """Its first heading or line, and any next one that has a date or a genre: the first may be a letterhead."""
    chunk = opening.chunk
    headings = [
        *filter(None, chunk.context.split(" > ")),
        *(chunk.text[p.start : p.end] for p in chunk.titles),
    ]
    if not headings:
        line = "" if chunk.record else opening.body.partition("\n")[0]
        return line * (len(line.split()) <= _TITLE_WORDS)
    return " ".join([headings[0], *(h for h in headings[1:] if date_in(h) or stems(h) & _ANY_GENRE)])


def _titled(opening: Passage) -> str:
    return f"{file_name(opening).rpartition('.')[0] or file_name(opening)} {_title(opening)}"


def _version_of(opening: Passage) -> str:
    stated = _VERSION.search(_titled(opening)) or _VERSION.search(opening.body)
    return stated[1].lower() if stated else ""


def _with_quarters(text: str) -> str:
    return _QUARTER.sub(lambda quarter: f"Q{_QUARTERS.index(quarter[1].lower()) + 1}", text)


def _shortens(short: str, word: str) -> bool:
    """As "ops" does "operations"."""
    return short.isalpha() and 2 < len(short) < len(word) - 3 and word.startswith(short.removesuffix("s"))


def _match(name: Name, document: Document) -> Match | None:
    opening, path = document.opening, pure_path(document.opening.path)
    titled = _with_quarters(f"{file_name(opening)} {_title(opening)}")
    own, body, mail = stems(index_terms(titled)), stems(opening.body), is_mail(opening)
    # A mail is known as well by whom it is from and what it is about.
    around = stems(path.parent.name.encode(errors="replace").decode()) | (MAIL | body if mail else set())
    for word, other in product(name.words, content_words(titled)):
        if _shortens(word, other) or _shortens(other, word):
            around |= stems(word)

    def strength(words: set[str]) -> float:
        return 1.0 if words & own else 0.7 if words & around else 0.3 if words & body else 0.0

    strengths = {key: strength({key}) for key in name.keys}
    named = frozenset(key for key in name.keys if strengths[key] > 0.5)
    of_genre = max((strength(genre) for genre in _GENRES if genre & name.genres), default=0.0)
    if not (named if name.keys else of_genre > 0.5 or not name.genres):
        return None
    if mail:  # so that every mail of a thread scores the same
        score = len(named) * (1 if name.genres & MAIL else 0.9) + 0.4 * of_genre
    elif name.keys:
        others = {word for word in Name.of(path.stem).keys - name.keys if word.isalpha()}
        score = sum(strengths.values()) + 0.4 * of_genre + 0.1 * bool(name.genres & own)
        score -= 0.05 * bool(others)  # "ssh" is not "ssh_config"
    else:  # "the meeting" is no more one meeting than another
        score = 0.4 * bool(of_genre) + 0.1 * bool(name.genres & own - MEETING)
    return Match(document, round(score, 3), named, name.keys - named)
