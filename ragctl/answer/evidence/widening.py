"""Chooses what the generator reads: the best entries, widened to their whole procedure, clause or agenda item."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice, product
from typing import NamedTuple

from ragctl.answer.evidence.versions import speaks_of
from ragctl.answer.tools import Documents
from ragctl.contract.blocks import Kind
from ragctl.contract.passages import Passage

# Priorities are in the units of a search's score, and count down from its best hit.
_TOO_FAR_BEHIND = 1.0
_PER_RANK = 0.7  # however far behind, a runner-up is read
_PER_LOGIT, _WEAKEST_SEARCH = 0.08, 0.6  # a search that found nothing relevant gets few places
_SAME_SECTION, _NEXT_SECTION = 0.4, 1.0  # what a step to a neighbour costs, if it is of a usual length
# The best hit's document often has the definition elsewhere, and its amendment the change.
_OWN_DOCUMENT = 0.5
_USUAL_WORDS = 80
_LABEL_TOKENS = 10
_MOST_STEPS = 40  # each is a round trip to a remote index
_LONGEST_REST = 3  # entries; a list that goes on for longer is a whole contract, and no procedure


class Evidence(NamedTuple):
    passages: list[Passage]  # a document at a time, the best first, and each in its own order
    cut: list[Passage]  # those whose list goes on in an entry that did not fit


def widened(
    searches: Sequence[Sequence[Passage]], documents: Documents, room: int, tokens: Callable[[str], int]
) -> Evidence:
    """Each search has its best hit first. The very best is taken even if it has more than `room` tokens."""
    order, steps = count(), iter(range(_MOST_STEPS))
    queue = [(behind, next(order), hit) for behind, hit in _ranked([hits for hits in searches if hits])]
    heapq.heapify(queue)
    taken: dict[object, Passage] = {}
    continuing: list[tuple[Passage, Passage]] = []
    while queue and queue[0][0] <= _TOO_FAR_BEHIND:
        behind, _, passage = heapq.heappop(queue)
        if passage.key in taken or ((size := tokens(passage.body) + _LABEL_TOKENS) > room and taken):
            continue
        taken[passage.key], room = passage, room - size
        for step in (1, -1):
            is_known = (passage.collection, passage.id + step) in taken
            if is_known or _stands_alone(passage) or next(steps, None) is None:
                continue
            if other := documents.neighbour(passage, step):
                runs_on = _list_runs_on(*(passage, other)[::step])
                continuing += [(passage, other)] * runs_on
                heapq.heappush(queue, (behind + _distance(passage, other, runs_on), next(order), other))
    cut = [passage for passage, other in continuing if other.key not in taken]
    return Evidence(list(_by_document(list(taken.values()))), cut)


def rest_of_lists(cut: Sequence[Passage], documents: Documents) -> Evidence:
    """The entries in which their lists begin and go on. Code can quote more than the generator has time to read."""
    found, still_cut = list[Passage](), list[Passage]()
    for passage, step in product(cut, (1, -1)):
        rest = list(islice(_list_from(passage, step, documents), _LONGEST_REST + 1))
        if len(rest) > _LONGEST_REST:
            still_cut.append(passage)
        else:
            found += rest
    return Evidence(found, still_cut)


def onwards(passage: Passage, step: int, documents: Documents) -> Iterator[Passage]:
    while following := documents.neighbour(passage, step):
        yield (passage := following)


def _list_from(passage: Passage, step: int, documents: Documents) -> Iterator[Passage]:
    for other in onwards(passage, step, documents):
        if not _list_runs_on(*(passage, other)[::step]):
            return
        yield (passage := other)


def _ranked(searches: Sequence[Sequence[Passage]]) -> Iterator[tuple[float, Passage]]:
    relevances = [min(hits[0].relevance or 0.0, 0.0) for hits in searches]  # above zero, all are relevant
    for hits, relevance in zip(searches, relevances, strict=True):
        handicap = min(_PER_LOGIT * (max(relevances) - relevance), _WEAKEST_SEARCH)
        for rank, hit in enumerate(hits):
            behind = min(hits[0].score - hit.score, _PER_RANK * rank)
            is_related = hit.path == hits[0].path or speaks_of(hit, hits[0])
            yield handicap + behind * (_OWN_DOCUMENT if is_related else 1), hit


def _stands_alone(passage: Passage) -> bool:
    """The next row of a sheet has nothing to do with it. In a section's table, rows belong together."""
    chunk = passage.chunk
    return chunk.record is not None and (not chunk.heading or chunk.record.table.sheet is not None)


def _list_runs_on(first: Passage, second: Passage) -> bool:
    is_list = first.chunk.parts[-1].kind is second.chunk.parts[0].kind is Kind.LIST
    return is_list and first.chunk.heading == second.chunk.heading


def _distance(passage: Passage, other: Passage, runs_on: bool) -> float:
    """A short neighbour is cheap to read, and one under a heading or a term of its own is about something else."""
    length = min(len(other.body.split()) / _USUAL_WORDS, 1)
    if other.label == passage.label:
        return _SAME_SECTION * length / (2 if runs_on else 1)
    is_nested = other.label.startswith(passage.label) or passage.label.startswith(other.label)
    return (_SAME_SECTION + _NEXT_SECTION) / 2 if is_nested else _NEXT_SECTION


def _by_document(passages: Sequence[Passage]) -> Iterator[Passage]:
    for path in dict.fromkeys(passage.path for passage in passages):
        yield from sorted((p for p in passages if p.path == path), key=lambda passage: passage.id)
