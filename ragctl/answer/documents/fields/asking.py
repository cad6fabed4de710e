"""Asks the generator for each field of one reading, and finds where the document has what it says."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from ragctl.answer.confidence import bounded
from ragctl.answer.documents.fields.excerpts import shown
from ragctl.answer.documents.fields.values import places_of
from ragctl.answer.evidence import pointing
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.generator import ASIDE_TOKENS, Generator, Reply
from ragctl.answer.prompts import READING
from ragctl.answer.tools import Search
from ragctl.contract.fields import Field, FieldType
from ragctl.runtime.generation.grammar import of_pattern

_FORMS = {
    FieldType.TEXT: '"...": only the few words that answer, copied from the document',
    FieldType.NUMBER: '"...": only the number, copied from the document',
    FieldType.DATE: '"...": only the date, copied from the document',
    FieldType.LIST: '["...", "..."]: each item in a few words, copied from the document',
    FieldType.YESNO: "true or false",
}
_STRING = r'"[^"\n\\]{1,160}"'
_ONE, _SEVERAL = rf" (null|{_STRING}\}}?)", rf" (null|\[({_STRING}(, {_STRING}){{0,19}})?\])"
_IS_SAID = "Does the document say this? Reply yes or no."
_IS_ANSWERED = "Is there anything about this in the document? Reply yes or no."
_SURELY_NOT = -3.0  # log-odds
_VALUE_TOKENS, _LIST_TOKENS = 60, 240


class Place(NamedTuple):
    entry: int  # its id
    start: int
    end: int


class Finding(NamedTuple):
    """It has none of the document's words, so that it can be kept."""

    places: Sequence[Place] = ()  # of the value, of each item, or of the sentence that settles a yes or no
    features: dict[str, float] | None = None
    verdict: bool | None = None


def findings(
    fields: Sequence[Field], excerpts: Sequence[Excerpt], generator: Generator, search: Search
) -> Iterator[tuple[Field, Finding]]:
    text = shown(excerpts)
    longest = max(generator.count(field.question + _form(field) + field.name) for field in fields)
    room = generator.count(text) + longest + _LIST_TOKENS + pointing.ROOM + 2 * ASIDE_TOKENS
    with generator.replying(READING, room) as reply:
        reply.add(text)
        reply.end_documents()
        asker, read = _Asker(reply, excerpts, search), len(reply.transcript.tokens)
        for field in fields:
            reply.transcript.rewind(read)
            yield field, asker.finding(field)


def _form(field: Field) -> str:
    form, _, what = _FORMS[field.type].partition(": ")
    return f'Reply with {{"{field.name}": {form}}}{f": {what}" * bool(what)}. If the document does not say, use null.'


@dataclass(frozen=True)
class _Asker:
    reply: Reply
    excerpts: Sequence[Excerpt]
    search: Search

    def finding(self, field: Field) -> Finding:
        """Whether the document says is asked first: once it has given a value, it stands by it."""
        reply, is_yes_or_no = self.reply, field.type is FieldType.YESNO
        reply.add(f"{' '.join(field.question.split())}\n\n")
        asked = len(reply.transcript.tokens)
        reply.add(_IS_ANSWERED if is_yes_or_no else _IS_SAID)
        reply.begin()
        if (says := reply.odds(["yes", "Yes"], ["no", "No"])) < _SURELY_NOT:
            return Finding()
        reply.transcript.rewind(asked)
        reply.add(_form(field))
        reply.begin()
        reply.add(f'{{"{field.name}":')
        found = self._verdict() if is_yes_or_no else self._value(field)
        return (
            found._replace(features={"says": bounded(says), **(found.features or {})})
            if found.places
            else Finding()
        )

    def _value(self, field: Field) -> Finding:
        is_list = field.type is FieldType.LIST
        most, pattern = (_LIST_TOKENS, _SEVERAL) if is_list else (_VALUE_TOKENS, _ONE)
        tokens = list(self.reply.tokens(most, of_pattern(pattern)))
        items = re.findall(_STRING, self.reply.chat.decode([token.id for token in tokens]))
        if self.reply.transcript.was_cut_short or items in ([], ['"null"']):  # as in "null and void"
            return Finding()
        places = [self._place_of(json.loads(item, strict=False), field) for item in items]
        if None in places:  # a list with an item left out would mislead
            return Finding()
        doubt = (
            -fmean(token.log_prob for token in tokens)
            if is_list
            else -sum(token.log_prob for token in tokens)
        )
        return Finding(list(dict.fromkeys(filter(None, places))), {"doubt": bounded(doubt)})

    def _verdict(self) -> Finding:
        if self.reply.odds([" null"], [" true", " false"]) > 0:
            return Finding()
        odds = self.reply.odds([" true"], [" false"])
        self.reply.add(f" {json.dumps(odds > 0)}}}")
        sentences = {
            " ".join(piece.text.split()): replace(excerpt, pieces=(piece,))
            for excerpt in self.excerpts
            for piece in excerpt.pieces
        }
        places = [
            Place(each.passage.id, *each.pieces[0][:2]) for each in pointing.pointed_at(self.reply, sentences)
        ]
        return Finding(places, {"doubt": math.log1p(math.exp(-abs(odds)))}, odds > 0)

    def _place_of(self, said: str, field: Field) -> Place | None:
        """Of several, the one whose sentence is most to the point."""
        sentences: dict[Place, str] = {}
        for excerpt in self.excerpts:
            entry, offset = excerpt.passage, excerpt.pieces[0].start
            for start, end in places_of(said, field.type, entry.chunk.text[offset : excerpt.pieces[-1].end]):
                sentence = next(piece.text for piece in excerpt.pieces if offset + start < piece.end)
                sentences.setdefault(Place(entry.id, offset + start, offset + end), sentence)
        if len(sentences) < 2:
            return next(iter(sentences), None)
        scores = dict(
            zip(sentences, self.search.score(field.question, list(sentences.values())), strict=True)
        )
        return max(scores, key=scores.__getitem__)
