"""What a summary says in its own words, where quoting cannot cover the ground: of a long table, of many sections."""

from collections import Counter
from collections.abc import Collection, Sequence

from ragctl.answer.decision import Claim
from ragctl.answer.documents.points import Point, points_of
from ragctl.answer.documents.salience import is_generic, is_routine
from ragctl.contract.passages import Passage

_MOST_COLUMNS = 10
_MOST_VALUES = 5  # a column with no more than these sorts the rows into kinds
_LEAST_SECTIONS = 4
_HEADING_WORDS = 8


def table_overview(entries: Sequence[Passage]) -> Claim:
    """Its size and its columns, with the values of those that have few. It cites the first row and the last."""
    records = list(dict.fromkeys(entry.chunk.record for entry in entries if entry.chunk.record))
    table, columns = records[0].table, []
    for number, name in enumerate(table.columns[:_MOST_COLUMNS]):
        values = Counter(r.cells[number].text for r in records if r.cells[number:] and r.cells[number].text)
        is_kind = 0 < len(values) <= _MOST_VALUES and len(" ".join(values).split()) <= 2 * _MOST_VALUES
        columns.append(
            f"{name} ({', '.join(v for v, _ in values.most_common())})" if name and is_kind else name
        )
    if more := len(table.columns[_MOST_COLUMNS:]):
        columns.append(f"{more} more columns")
    listed = "; ".join(filter(None, columns))
    text = f"{table.caption or table.sheet or 'A table'} has {len(records):,} rows{f': {listed}' * bool(listed)}."
    return Claim(text, tuple(point.excerpt for point in points_of([entries[0], entries[-1]])))


def outline(sections: Sequence[Point], covered: Collection[str | None], words: int) -> Claim | None:
    """The main headings, if most sections are not `covered`. Those with most under them are kept."""
    sections = [point for point in sections if point.headings]
    if len(sections) < max(2 * _LEAST_SECTIONS, 3 * len(covered)):
        return None
    for depth in range(max(len(point.headings) for point in sections)):
        named = [
            (p.headings[depth], p)
            for p in sections
            if p.headings[depth:] and not (is_routine(p.headings[depth]) or is_generic(p.headings[depth]))
        ]
        sizes = Counter(name for name, _ in named if len(name.split()) <= _HEADING_WORDS)
        if len(sizes) >= _LEAST_SECTIONS:
            break
    else:
        return None
    kept, room = set(), words - len(["Sections:", "and", "n", "more."])
    for name, _ in sizes.most_common():
        if len(name.split()) <= room:
            kept.add(name)
            room -= len(name.split())
    firsts = {name: point for name, point in reversed(named) if name in kept}
    names = [name for name in sizes if name in kept]
    more = len({name for name, _ in named} - kept)
    text = f"Sections: {'; '.join(names)}{f'; and {more} more' * bool(more)}."
    return Claim(text, tuple(firsts[name].heading_excerpt for name in names), gap="\n") if names else None
