"""A question about many documents: the same field is filled in for each, and code lists, counts or adds."""

import os
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from ragctl.answer.decision import Claim, Decision
from ragctl.answer.documents.choosing import CONFIDENCE
from ragctl.answer.documents.fields.excerpts import READING_TOKENS, all_pieces
from ragctl.answer.documents.fields.filling import Filled, Filler, Paper
from ragctl.answer.documents.fields.surveying import (
    Wants,
    is_after_one,
    is_quantified,
    kinds_named,
    survey_for,
)
from ragctl.answer.documents.fields.values import unit_of
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.evidence.versions import file_name
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.plan import ENGLISH, Plan, Task
from ragctl.answer.prefetch.planning import reading_seconds
from ragctl.contract.events import Progress, Stream
from ragctl.contract.fields import Field, FieldType
from ragctl.contract.library import Document
from ragctl.contract.passages import Passage
from ragctl.contract.paths import pure_path
from ragctl.contract.results import Decline, Route

MOST_SECONDS = 100
_MOST_DOCUMENTS = 100_000
_MOST_NAMED = 20
_SETTLED = (None, Decline.NOT_FOUND)
_WRITTEN_TOKENS, _CHARS_A_TOKEN = 15, 4


class _Answer(NamedTuple):
    opening: Passage
    filled: Filled
    digest: str  # of its text

    @property
    def sources(self) -> tuple[Excerpt, ...]:
        return tuple(source for source, _ in self.filled.sources)


def of_all(inquiry: Inquiry, plan: Plan, hits: Sequence[Passage]) -> Stream[Decision | None]:
    """None if it is not about many documents, or asks for one among more than there is time to read."""
    kinds = kinds_named(inquiry.question, hits, capitals_mark_names=plan.language == ENGLISH)
    if not kinds or (plan.task is Task.WHETHER and not is_quantified(inquiry.question)):
        return None
    with inquiry.timeline.stage("plan"):
        survey = survey_for(inquiry.question, kinds, inquiry.generator)
    if not survey:
        return None
    every = inquiry.tools.documents.library.documents((), _MOST_DOCUMENTS)
    meant = sorted((each for each in every if survey.covers(each.opening)), key=lambda d: d.opening.path)
    if len(every) >= _MOST_DOCUMENTS or len(meant) < 1 + bool(survey.kind or survey.field):
        return None
    which = f": those whose name or opening has {' or '.join(survey.kind)}" * (len(meant) < len(every))
    covered = Claim(f"This covers {len(meant):,} of the {len(every):,} documents{which}.", (), gap="\n\n")
    if not (field := survey.field):
        return (yield from _said(inquiry, [*_listed(meant), *[covered] * bool(which)], CONFIDENCE))

    inquiry.tools.guard.admit(field.question)
    with inquiry.tools.keeping() as keeping:
        filler = Filler(inquiry.tools.documents, inquiry.generator, keeping, inquiry.timeline)
        if not (papers := _papers_within_time(inquiry, filler, meant, field)):
            return None if is_after_one(inquiry.question, kinds) else _too_long(inquiry, meant, field)
        answers = []
        for done, (document, paper) in enumerate(zip(meant, papers, strict=True)):
            yield Progress("reading", done, len(meant), "documents")
            answers.append(_Answer(document.opening, filler.filled(paper, [field])[field.name], paper.digest))
    found = [answer for answer in answers if answer.filled.value is not None]
    if not any(answer.filled.value is not False for answer in found):
        if unsure := [each.opening for each in answers if each.filled.decline not in _SETTLED]:
            reason = f"{_unanswered(unsure)} {covered.text}"
            return Decision([], reason=reason, decline=Decline.UNSURE, route=Route.READ)
        return Decision.not_found([], f"None of them was found to say so. {covered.text}", Route.READ)
    claims = list(_told(found, field, add=survey.wants is Wants.TOTAL))
    # Of a yes or no, silence is an answer.
    settled = _SETTLED if field.type is FieldType.YESNO else (None,)
    if silent := [answer.opening for answer in answers if answer.filled.decline not in settled]:
        claims.append(Claim(_unanswered(silent), (), gap="\n\n"))
    confidence = min(CONFIDENCE, *(answer.filled.confidence for answer in found))
    return (yield from _said(inquiry, [*claims, covered], confidence))


def _papers_within_time(
    inquiry: Inquiry, filler: Filler, meant: Sequence[Document], field: Field
) -> list[Paper]:
    """Empty if reading them would take too long."""
    budget = inquiry.request.budget
    left, papers = MOST_SECONDS if budget is None else budget - inquiry.timeline.now(), []
    for document in meant:
        papers.append(paper := Paper.of(document.read()))
        if filler.unread(paper, [field]):
            tokens = min(len(paper.text) // _CHARS_A_TOKEN, READING_TOKENS // 2)
            left -= reading_seconds(tokens, inquiry.costs, written=_WRITTEN_TOKENS)
        if left < 0:
            return []
    return papers


def _too_long(inquiry: Inquiry, meant: Sequence[Document], field: Field) -> Decision:
    request, folders = inquiry.request, {str(pure_path(each.opening.path).parent) for each in meant}
    flags = [("--collection", name) for name in dict.fromkeys(each.opening.collection for each in meant)]
    flags += [("--path", path) for path in request.path or (folders if len(folders) <= 3 else ())]
    flags += [("--since", request.since), ("--until", request.until)]
    scope = [word for flag, value in flags if value and value != "default" for word in (flag, value)]
    words = ["ragctl", "extract", *([request.source] if request.source else scope), "--field", str(field)]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    where = ", with the same --index" * (not request.source and meant[0].opening.collection is None)
    advice = f"This does it{where}, and keeps what it finds: `{command}`"
    reason = f"Reading {len(meant):,} documents would take minutes. {advice}"
    return Decision([], reason=reason, decline=Decline.REFUSED, route=Route.READ)


def _listed(documents: Sequence[Document]) -> Iterator[Claim]:
    count = len(documents)
    yield Claim(f"There are {count:,} files:" if count > 1 else "There is 1 file:", ())
    for opening in (document.opening for document in documents[:_MOST_NAMED]):
        yield Claim(
            f"- {file_name(opening)}", (Excerpt.of(opening, all_pieces(opening)[:1], named=False),), gap="\n"
        )
    if count > _MOST_NAMED:
        yield Claim(f"and {count - _MOST_NAMED:,} more, which `ragctl files` lists.", (), gap="\n")


def _told(found: Sequence[_Answer], field: Field, *, add: bool) -> Iterator[Claim]:
    if field.type is FieldType.YESNO:
        found = [answer for answer in found if answer.filled.value]
        yield Claim(f"{field.question} Yes in {len(found):,}:", ())
    elif add:
        totals: dict[str, Decimal] = defaultdict(Decimal)
        originals = {answer.digest: answer for answer in found}.values()
        for answer in originals:
            totals[unit_of(answer.filled.written)] += Decimal(str(answer.filled.value))
        shown = " and ".join(_amount(total, unit) for unit, total in totals.items())
        once = ", with copies counted once," * (len(originals) < len(found))
        yield Claim(f"The total of these {len(found):,}{once} is {shown}:", ())
    else:
        yield Claim(field.question, ())
    for answer in found:
        value = f": {answer.filled.written}" * (field.type is not FieldType.YESNO)
        yield Claim(f"- {file_name(answer.opening)}{value}", answer.sources, gap="\n")


def _amount(total: Decimal, unit: str) -> str:
    places = -int(total.normalize().as_tuple().exponent)
    return f"{total:,.{max(places, 2) if places > 0 else 0}f} {unit}".strip()


def _unanswered(openings: Sequence[Passage]) -> str:
    rest = len(openings) - _MOST_NAMED
    names = ", ".join(map(file_name, openings[:_MOST_NAMED])) + f" and {rest:,} more" * (rest > 0)
    return f"No sure answer was found in: {names}."


def _said(inquiry: Inquiry, claims: Sequence[Claim], confidence: float) -> Stream[Decision]:
    yield from inquiry.say(claims)
    return replace(Decision.claiming("survey", claims, confidence, []), route=Route.READ)
