"""Sets named values side by side: the cells of a row or a column, or lines such as "Weight: 88 kg"."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ragctl.answer.documents.naming import Name, newness
from ragctl.answer.documents.points import points_of
from ragctl.answer.evidence.excerpt import Excerpt, pieces_of
from ragctl.answer.evidence.gather import Gatherer
from ragctl.answer.strategies.compare.request import Comparison
from ragctl.answer.strategies.compare.scales import MEASURE_NOUNS, amount_in
from ragctl.answer.strategies.compare.sides import WORDS, Finding, is_about, mentions, names
from ragctl.contract.passages import Effort, Passage
from ragctl.text.words import content_words, stems

SURE = 0.9  # of a side that is named and a field that is; it is not fitted
_SEARCHED = 40
_LEAST_FIELDS = 2  # fewer are no description, where no one of them is asked for
_PROPERTY = re.compile(r"\**(?P<name>[^\W\d_][^:]{1,32}?)\**:\** (?P<value>.{1,80})")
_NOTE = re.compile(r"\(.*?\)")
_SAYS_NOTHING = stems(f"{MEASURE_NOUNS} maximum max minimum min top total number amount level rating per")


class Field(NamedTuple):
    name: str
    value: str
    excerpt: Excerpt


Place = tuple[object, ...]  # a table, or the sides' own sections


def findings(comparison: Comparison, gatherer: Gatherer) -> list[Finding]:
    """The fields that are asked for, or else those that differ. Nothing, unless every side has them once."""
    found = [_fields_of(side, comparison, gatherer) for side in comparison.sides]
    asked = Name.of(gatherer.question.text)
    readings = []
    for place in found[0]:
        described = [{field.name: field for field in own.get(place, ())} for own in found]
        is_once = all(
            len(each) == len(own.get(place, ())) for each, own in zip(described, found, strict=True)
        )
        shared = [name for name in described[0] if all(name in each for each in described)]
        entries = {field.excerpt.passage.key for each in described for field in each.values()}
        are_apart = len(entries) >= len(described) or place[0] == "column"
        if is_once and are_apart and (suits := _suitable(shared, described, comparison)):
            passage = described[0][shared[0]].excerpt.passage
            rank = max(suits.values()), asked.fits(passage), newness(passage)
            readings.append((rank, [[each[name] for name in suits] for each in described]))
    if not readings:
        return []
    _, shown = max(readings, key=lambda reading: reading[0])
    return _findings(comparison.sides, shown)


def _fields_of(side: str, comparison: Comparison, gatherer: Gatherer) -> dict[Place, list[Field]]:
    query = f"{side} {comparison.context} {comparison.aspect}"
    passages = gatherer.documents.search(query, _SEARCHED, Effort(depth=0), gatherer.timeline)
    found = defaultdict(list)
    for passage in sorted(passages, key=lambda passage: passage.id):
        for place, field in _fields_in(passage, side, comparison):
            if field.value:
                found[place].append(field)
    return found


def _fields_in(passage: Passage, side: str, comparison: Comparison) -> Iterator[tuple[Place, Field]]:
    is_own, record = is_about(passage, side, comparison), passage.chunk.record
    if not record:
        for point in points_of([passage] * is_own):
            if line := _PROPERTY.fullmatch(point.text):
                yield ("own",), Field(line["name"], line["value"], point.excerpt)
        return
    excerpt, table = Excerpt.of(passage, pieces_of(passage)), (passage.path, record.table)
    cells = [
        Field(name, cell.text, excerpt)
        for name, cell in zip(record.table.columns, record.cells, strict=False)
    ]
    if key := next((cell for cell in cells if _is_key(cell, side, is_first=cell is cells[0])), None):
        yield from ((("row", *table), cell) for cell in cells if cell is not key)
    elif columns := [cell for cell in cells[1:] if names(_NOTE.sub("", cell.name), side)]:
        yield from ((("column", *table), cell._replace(name=cells[0].value)) for cell in columns)
    elif is_own and len(cells) == 2 and not record.table.transposed:
        yield ("own",), cells[1]._replace(name=cells[0].value)
    elif is_own:
        yield from ((("own",), cell) for cell in cells)


def _is_key(cell: Field, side: str, *, is_first: bool) -> bool:
    """Whether it is the side's name. The first may be a full one, of which people use a word."""
    own = stems(cell.value)
    is_brief = len(own - stems(side)) <= 1 + is_first
    return bool(own & stems(side)) and is_brief and mentions(f"{cell.value} {cell.name}", side)


def _suitable(
    shared: Sequence[str], described: Sequence[dict[str, Field]], comparison: Comparison
) -> dict[str, float]:
    """Those to show, each with how well it suits the question."""
    asked = stems(comparison.aspect)
    akin = stems(" ".join(comparison.scale.nouns)) if comparison.scale else set()
    telling = [stem for word in content_words(comparison.aspect) for stem in stems(word) - _SAYS_NOTHING]
    suits = {}
    for name in shared:
        field, own = described[0][name], stems(_NOTE.sub("", name))
        covered = len((asked or stems(comparison.context)) & stems(name))
        # A "power cable" is no "Power", so the last word that says something must be there.
        around = stems(f"{name} {field.value} {field.excerpt.passage.label}")
        if set(telling[-1:]) <= around and (covered or akin & own):
            suits[name] = covered + 0.5 * bool(akin & own) + 0.25 * (own <= asked | akin) + 0.1
    if suits or asked:
        return {name: worth for name, worth in suits.items() if worth == max(suits.values())}
    differing = [name for name in shared if len({each[name].value for each in described}) > 1]
    return dict.fromkeys(differing * (len(shared) >= _LEAST_FIELDS), len(differing) / 100)


def _findings(sides: Sequence[str], fields: Sequence[Sequence[Field]]) -> list[Finding]:
    """As many fields as fit, and the same ones for every side."""

    def text(own: Sequence[Field], count: int) -> str:
        return "; ".join(
            [*(f"{f.name}: {f.value}".lstrip(": ") for f in own[:count]), *"…" * (count < len(own))]
        )

    count = len(fields[0])
    while count > 1 and len(" ".join([*sides, *(text(own, count) for own in fields)]).split()) > WORDS:
        count -= 1
    return [
        Finding(
            side,
            text(own, count),
            tuple(dict.fromkeys(field.excerpt for field in own[:count])),
            SURE,
            None if own[1:] else amount_in(own[0].value),
        )
        for side, own in zip(sides, fields, strict=True)
    ]
