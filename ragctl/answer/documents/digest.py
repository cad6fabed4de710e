"""Chooses and lays out the points that sum up some documents, within a number of words. All are quoted."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ragctl.answer.decision import Claim
from ragctl.answer.documents.overviews import outline, table_overview
from ragctl.answer.documents.points import ENVELOPE, Point, points_of
from ragctl.answer.documents.salience import is_generic, saliences
from ragctl.answer.evidence.excerpt import GAP
from ragctl.answer.evidence.versions import file_name, title_of
from ragctl.contract.passages import Passage
from ragctl.text.dates import date_in
from ragctl.text.words import stems

WORDS = 100
_QUOTED_ROWS = 12  # a longer table is described instead
_SHORTLIST = 400  # points of one document, or one for every word asked for if that is more
_SAME_SECTION = 0.7  # what a point keeps of its worth for each one already taken from its section
_LABEL_WORDS = 6
_MEETING = stems("meeting minutes notes standup")
_SHORT = 12  # words; a point gains nothing by being shorter still


class Option(NamedTuple):
    place: tuple[int, int]  # its document's number, and its own within that
    section: tuple[int, str]  # its document's number, and the label that it is shown under
    claim: Claim
    worth: float
    stems: set[str]
    leans: bool = False  # it makes no sense without the one before it


@dataclass(frozen=True)
class Source:
    """A document, cut down to what a summary might use."""

    opening: Passage
    options: list[Option]
    sections: list[Point]  # the first point of each

    @classmethod
    def of(cls, passages: Sequence[Passage], words: int) -> "Source":
        tables, quoted = _without_long_tables(passages)
        points = list(points_of(quoted))
        title = title_of(passages[0])
        is_record = _is_mail(passages[0]) or bool(_MEETING & stems(passages[0].label))
        worths = saliences(points, f"{title} {file_name(passages[0])}", is_record=is_record)
        options = [
            Option((0, number), (0, label), _quoted(point), worth, point.stems, point.leans_back)
            for number, (point, label, worth) in enumerate(
                zip(points, _labels(points, title), worths, strict=True)
            )
            if worth
        ]
        options = sorted(heapq.nlargest(max(_SHORTLIST, words), options, key=lambda option: option.worth))
        for number, claim in enumerate(map(table_overview, tables), len(points)):
            options.append(Option((0, number), (0, ""), claim, 1.0, stems(claim.text)))
        sections = [next(run) for _, run in groupby(points, lambda point: point.headings)]
        return cls(passages[0], options, [] if is_record else sections)


def digest(sources: Sequence[Source], words: int) -> list[Claim]:
    options = [
        option._replace(place=(number, option.place[1]), section=(number, _label(option, source, sources)))
        for number, source in enumerate(sources)
        for option in source.options
    ]
    chosen = _choose(options, words)
    if len(sources) == 1:
        covered = {option.claim.sources[0].passage.chunk.heading for option in chosen}
        if rest := outline(sources[0].sections, covered, words // 2):
            return [*_laid_out(_choose(options, words - len(rest.text.split()))), rest]
    if chosen or not options:
        return list(_laid_out(chosen))
    best = max(options, key=lambda option: option.worth).claim
    return [best._replace(text=" ".join(best.text.split()[:words]) + GAP * (len(best.text.split()) > words))]


def _choose(options: Sequence[Option], words: int) -> list[Option]:
    """Greedily, by worth for the words. What repeats a chosen point, or crowds its section, is worth less."""
    by_place = {option.place: option for option in options}
    chosen: dict[tuple[int, int], Option] = {}
    said: set[str] = set()
    taken = defaultdict[tuple[int, str], list[Option]](list)

    def with_antecedent(option: Option) -> list[Option]:
        before = by_place.get((option.place[0], option.place[1] - 1))
        needed = option.leans and before and before.place not in chosen and before.section == option.section
        return [before, option] if before and needed else [option]

    def cost(option: Option) -> int:
        before = taken[option.section]
        return _length([*before, *with_antecedent(option)]) - _length(before)

    def gain(option: Option) -> float:
        unsaid = option.stems - said
        new = 1 if any(stem.isdigit() for stem in unsaid) else min(1.5 * len(unsaid) / len(option.stems), 1)
        crowding = _SAME_SECTION ** len(taken[option.section])
        return float(option.worth * new * crowding / max(cost(option), _SHORT) ** 0.5)

    # A gain seldom rises, so only the best needs working out again.
    queue = [(-gain(option), option.place) for option in options]
    heapq.heapify(queue)
    while queue:
        option = by_place[heapq.heappop(queue)[1]]
        if option.place in chosen or cost(option) > words or not gain(option):
            continue
        if queue and gain(option) < -queue[0][0]:
            heapq.heappush(queue, (-gain(option), option.place))
            continue
        words -= cost(option)
        for each in with_antecedent(option):
            chosen[each.place] = each
            said |= each.stems
            taken[each.section].append(each)
    return [chosen[place] for place in sorted(chosen)]


def _laid_out(chosen: Sequence[Option]) -> Iterator[Claim]:
    """A line for each section, in the documents' order."""
    for section in dict.fromkeys(option.section for option in chosen):
        opening, *others = (option for option in chosen if option.section == section)
        first, rest = opening.claim, [option.claim for option in others]
        yield first._replace(text=_lead_in(opening) + first.text, gap="\n")
        for before, claim in zip([first, *rest], rest, strict=False):
            yield claim._replace(gap=" " if before.text.endswith((".", "!", "?")) else "\n")


def _lead_in(option: Option) -> str:
    """Its section's label, unless it says as much itself."""
    return "" if stems(option.section[1]) <= option.stems else f"{option.section[1]}: "


def _length(section: Sequence[Option]) -> int:
    label = _lead_in(min(section, key=lambda option: option.place)) if section else ""
    return len(label.split()) + sum(len(option.claim.text.split()) for option in section)


def _quoted(point: Point) -> Claim:
    return Claim(point.text, (point.excerpt,), quoted=True)


def _labels(points: Sequence[Point], title: str) -> Iterator[str]:
    """What a reader must be told to follow each point: who wrote it, or what it stands under."""
    sender = ""
    for point in points:
        topic = point.topic
        if envelope := ENVELOPE.match(point.text):
            date = date_in(point.text.replace(envelope[0], " ")) or ""
            sender = ", ".join(filter(None, [envelope["sender"].strip('"'), date]))
        if is_generic(topic) or stems(topic) <= stems(title) or len(topic.split()) > _LABEL_WORDS:
            topic = ""
        if point.topic.startswith("Quoted") and not ENVELOPE.search(point.passage.chunk.text):
            sender = "Quoted"  # by someone who is not named
        yield sender or topic


def _label(option: Option, source: Source, sources: Sequence[Source]) -> str:
    """Among several documents, it is the document that a reader must be told."""
    by_file = len(sources) > 1 and not _is_mail(source.opening)
    return file_name(source.opening) if by_file else option.section[1]


def _is_mail(opening: Passage) -> bool:
    return ENVELOPE.search(opening.chunk.text) is not None


def _without_long_tables(passages: Sequence[Passage]) -> tuple[list[list[Passage]], list[Passage]]:
    tables, others = [], []
    for table, run in groupby(passages, lambda passage: passage.chunk.record and passage.chunk.record.table):
        entries = list(run)
        if table and len(entries) > _QUOTED_ROWS:
            tables.append(entries)
        else:
            others += entries
    return tables, others
