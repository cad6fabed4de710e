"""Whether a question is about many documents at once, and if so which, and what is asked of each."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from ragctl.answer.evidence.versions import title_of
from ragctl.answer.generator import Generator
from ragctl.answer.prompts import prompt
from ragctl.contract.fields import Field, FieldType
from ragctl.contract.passages import Passage
from ragctl.contract.paths import pure_path
from ragctl.runtime.generation.grammar import of_choice
from ragctl.text.words import STOP_WORDS, all_words, stems

SURVEYING = prompt(__package__, "survey.txt")

# Asked of every question, the generator takes one in ten for a survey. So one must speak of several things.
_EACH = {"each", "every", "jede", "jeder", "jedes", "chaque", "ogni", "cada"}
_ALL = {"all", "which", "alle", "aller", "welche", "toutes", "tous", "quels", "quelles"}
_EVERY = _EACH | {"all"}
_PLURAL = re.compile(r"\w{3,}(?:(?<!s)s|en)")
_NAME = re.compile(r"(?<= )[A-Z][a-z]+(?: [A-Z][a-z]+)+")  # the Seven Days Battles are no kind of document
_ROOM = 16
_ANY_KIND = "file document"
_OF_COUNTING = f"{_ANY_KIND} many number count total list name show tell index folder got"
_ROOT_CHARS = 7  # so that Rechnungen are of the kind Rechnung
_OPENING_CHARS = 200


class Wants(StrEnum):
    EACH = "each"
    TOTAL = "total"
    WHICH = "which"
    COUNT = "count"


_QUESTIONS = {
    Wants.EACH: r"^[^?]{5,150}\?$",
    # Left free, it asks each document for the total of all of them.
    Wants.TOTAL: r"^In this [^,?]{3,40}, (what|how) [^?]{4,120}\?$",
    Wants.WHICH: r"^(Is|Does|Was|Has|Did|Can) [^?]{4,150}\?$",
    Wants.COUNT: "^$",
}


class Survey(NamedTuple):
    wants: Wants
    kind: Sequence[str]  # words for it; none means every file
    field: Field | None

    def covers(self, opening: Passage) -> bool:
        return not self.kind or bool(
            _roots(" ".join(self.kind)) & _names(opening, opening.chunk.text[:_OPENING_CHARS])
        )


def kinds_named(question: str, hits: Sequence[Passage], *, capitals_mark_names: bool) -> list[str]:
    """Its words for several of the documents that were found, or for files as such. Most questions have none."""
    words = all_words(_NAME.sub("", question) if capitals_mark_names else question)
    shared, kinds = _shared_names(hits), []
    for at, word in enumerate(words):
        before = ["the", *words[:at]][-3:]
        is_plural = bool(_PLURAL.fullmatch(word))
        if _is_any_file(word):  # "unit files" are not the user's
            is_kind = before[-1] in _EACH or (is_plural and before[-1] in {*STOP_WORDS, "many", *_ALL})
        elif _roots(word) & shared:
            is_kind = is_plural or before[-1] in _EACH | _ALL
        else:  # they may go by another word, as contracts do by "agreement"
            # Verbs end in -en too, and only a capital tells a German noun from them.
            is_noun = word.endswith("s") or word.title() in question
            is_kind = before[-1] in _EACH or (is_plural and is_noun and not _ALL.isdisjoint(before))
        kinds += [word] * (is_kind and word not in STOP_WORDS)
    return kinds


def is_of_each(question: str, hits: Sequence[Passage]) -> bool:
    """Whether it plainly asks about every one of several documents, so that no single quote can answer."""
    words = [word for word in all_words(question) if word in _EVERY or word not in STOP_WORDS]
    named = " ".join(word for before, word in pairwise(words) if before in _EVERY)
    return bool(named and _roots(named) & _shared_names(hits))


def is_quantified(question: str) -> bool:
    """Without a word such as "all" or "which", only a plural suggests that it is about several documents."""
    return not {*_EACH, *_ALL, "any"}.isdisjoint(all_words(question))


def is_after_one(question: str, kinds: Sequence[str]) -> bool:
    """As in "which contract", which a search can find, and not "which contracts" or "each contract"."""
    words = all_words(question)
    if (_EACH | _ALL) & set(words) != {"which"}:
        return False
    # As far as in "which of our contracts". A later plural is something else.
    asked_for = words[words.index("which") :][:4]
    return not any(word in kinds and _PLURAL.fullmatch(word) for word in asked_for)


def survey_for(question: str, kinds: Sequence[str], generator: Generator) -> Survey | None:
    question = " ".join(question.split())
    with generator.replying(SURVEYING, generator.count(question) + _ROOM) as reply:
        reply.add(question)
        reply.begin()
        reply.add('{"wants": "')
        if reply.odds(list(Wants), ["passage"]) < 0:
            return None
        wants = Wants(reply.write(_ROOM, of_choice(list(Wants))))
    if wants is Wants.COUNT and _roots(question) - _roots(" ".join([*kinds, _OF_COUNTING])):
        wants = Wants.WHICH  # a count of all would pass over the question's condition
    schema = {
        "wants": {"const": wants},
        "kind": {"type": "array", "items": {"type": "string", "minLength": 1}, "maxItems": 4},
        "question": {"type": "string", "pattern": _QUESTIONS[wants]},
        "type": {"enum": [FieldType.TEXT, FieldType.NUMBER, FieldType.DATE]},
    }
    if not (said := generator.fill(SURVEYING, question, schema)):
        return None
    words = [word for word in (*said["kind"], *kinds) if not _is_any_file(word)]
    kind = list({frozenset(_roots(word)): word for word in reversed(words)}.values())
    type_ = {Wants.WHICH: FieldType.YESNO, Wants.TOTAL: FieldType.NUMBER}.get(wants, said["type"])
    return Survey(
        wants, sorted(kind), None if wants is Wants.COUNT else Field("answer", said["question"], type_)
    )


def _is_any_file(word: str) -> bool:
    return bool(_roots(word) & _roots(_ANY_KIND)) and " " not in word


def _shared_names(hits: Sequence[Passage]) -> set[str]:
    by_file = {
        hit.path: _names(hit, title_of(hit) or hit.chunk.text[:_OPENING_CHARS]) for hit in reversed(hits)
    }
    counts = Counter(root for roots in by_file.values() for root in roots)
    return {root for root, count in counts.items() if count > 1}


def _names(passage: Passage, title: str) -> set[str]:
    path = pure_path(passage.path)
    return _roots(" ".join([path.parent.name, path.stem, path.suffix, title]).replace("_", " "))


def _roots(text: str) -> set[str]:
    return {stem[:_ROOT_CHARS] for stem in stems(text)}
