"""A block for each record of a table, with its column names in its text and its cells typed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, zip_longest

from ragctl.contract.blocks import Block, Kind, Record, Table
from ragctl.extract.structure.tables.grid import SAMPLE_ROWS, Row, cleaned, column_of, used_columns
from ragctl.extract.structure.tables.headers import Top, column_names, is_note, split_top, title_among
from ragctl.extract.structure.tables.orientation import Fields, label_value_record, product_records
from ragctl.extract.structure.tables.records import BATCH_ROWS, Typist, Written
from ragctl.extract.structure.tables.regions import regions
from ragctl.extract.structure.tables.values import is_value, mostly_values


def table_blocks(
    rows: Iterable[Row],
    page: int | None = None,
    *,
    caption: str = "",
    header_rows: int | None = None,
    sheet: str | None = None,
    separator: str = "",
) -> Iterator[Block]:
    """The records of every table in a grid, and its notes as prose. `header_rows` and `separator` are hints."""
    grid = cleaned(rows)
    opening = list(islice(grid, SAMPLE_ROWS))
    grid = chain(opening, grid)
    about = Table((), " ".join(caption.split()), sheet)
    for region in [grid] if header_rows else regions(grid):
        sample = list(islice(region, SAMPLE_ROWS))
        is_remark = _is_remark(sample, opening)
        blocks = map(_prose, sample) if is_remark else _table(sample, region, about, header_rows, separator)
        yield from (block._replace(page=page) for block in blocks)


def _is_remark(region: list[Row], opening: list[Row]) -> bool:
    """Whether it is too little for a table, as "Report | Stock | Date | 2024-05-01" over the real one is."""
    if len(region) == SAMPLE_ROWS:
        return False
    if full := sum(not row.is_lone for row in region):
        return full == 1 and sum(not row.is_lone for row in opening) > 2
    return len(region) < 2 or any(not row.is_lone for row in opening) or is_note(region[0].cells[-1])


def _table(
    sample: list[Row], rest: Iterator[Row], about: Table, header_rows: int | None, separator: str
) -> Iterator[Block]:
    top = split_top(sample, header_rows)
    title = None if about.caption else title_among(top.above)
    if title:
        about = about._replace(caption=title.cells[-1])
    yield from (_prose(row) for row in top.above if row is not title)
    notes = _closing_notes(top.body) if len(sample) < SAMPLE_ROWS else []
    top = top._replace(body=top.body[: len(top.body) - len(notes)])
    rows = [*top.header, *top.body]
    if len(top.header) < 2 and (fields := label_value_record(rows)):
        yield from _transposed([fields], rows, about)
    elif products := product_records(top):
        yield from _transposed(products, rows, about)
    else:
        yield from _upright(top, rest, about, separator)
    yield from map(_prose, notes)


def _closing_notes(body: list[Row]) -> list[Row]:
    """The lone rows at the end, from the first that stands apart, is merged or reads as a note."""
    last = max((at for at, row in enumerate(body) if not row.is_lone), default=len(body))
    for at in range(last + 1, len(body)):
        row = body[at]
        if row.number > body[at - 1].number + 1 or len(row.filled) > 1 or is_note(row.cells[-1]):
            return body[at:]
    return []


def _transposed(found: list[Fields], rows: list[Row], about: Table) -> Iterator[Block]:
    table = about._replace(columns=tuple(name for name, _ in found[0]), transposed=True)
    first, last = rows[0], rows[-1]
    lines = (first.lines[0], last.lines[1]) if first.lines and last.lines else None
    written = [
        Written(
            [value for _, value in fields], (first.number, last.number), all(row.is_hidden for row in rows)
        )
        for fields in found
    ]
    for fields, record in zip(
        found, Typist(table, written, has_layout=False).records(written, is_last=True), strict=True
    ):
        text = _text((name, value) if value or record.position > 1 else ("", name) for name, value in fields)
        yield Block(Kind.ROW, text, lines, record=record)


def _upright(top: Top, rest: Iterator[Row], about: Table, separator: str) -> Iterator[Block]:
    """A section's name goes with each row under it, in a last column that has no name."""
    names = column_names(top.header)
    sample = [(section, row) for section, row in _sectioned(top, iter(())) if section is not None]
    used = used_columns([*top.header, *(row for _, row in sample)])
    has_sections = any(section for section, _ in sample)
    table = about._replace(columns=(*map(Row(names).cell, used), *[""] * has_sections))
    unused = {at for at, name in enumerate(names) if name}
    notes: list[Row] = []
    typist, above = None, ("", 0)
    rows = _sectioned(top, rest)
    following = list(islice(rows, BATCH_ROWS))
    while batch := following:
        following = list(islice(rows, BATCH_ROWS))
        notes += [row for section, row in batch if section is None]
        kept = [(section, row) for section, row in batch if section is not None]
        unused = {at for at in unused if not any(row.cell(at) for _, row in kept)}
        written = []
        for section, row in kept:
            cells = [*map(row.cell, used), *[section] * has_sections]
            written.append(
                Written(cells, (row.number,) * 2, row.is_hidden, above != (section, row.number - 1))
            )
            above = section, row.number
        typist = typist or Typist(table, written, separator)
        for (section, row), record in zip(kept, typist.records(written, is_last=not following), strict=True):
            text = _text([("", section), *zip_longest(names, _filled(row, used, record), fillvalue="")])
            yield Block(Kind.ROW, text, row.lines, record=record)
    if unused:  # an empty column's name may be a value that was taken for a name, and no word may be lost
        yield Block(Kind.PROSE, "; ".join(names[at] for at in sorted(unused)), top.header[-1].lines)
    yield from map(_prose, notes)


def _filled(row: Row, used: list[int], record: Record) -> Sequence[str]:
    """With the labels that it takes from above, so that a search for its group finds it."""
    inherited = {used[at]: record.cells[at].text for at in record.inherited if at < len(used)}
    return [inherited.get(at, cell) for at, cell in enumerate(row.cells)] if inherited else row.cells


def _sectioned(top: Top, rest: Iterator[Row]) -> Iterator[tuple[str | None, Row]]:
    """Each record with the name of its section, and each note with None. Repeats of the header are dropped."""
    full = [row for row in top.body if not row.is_lone]
    columns = used_columns([*top.header, *full])
    is_grid = len(columns) > 1 and bool(full)
    # A row with one cell is a record with gaps, unless the table opens with one or the cell is out of place.
    # Of two columns, one is often empty, and a section would not be the only one.
    lone = [row for row in top.body if row.is_lone]
    could_have_sections = len(columns) > 2 or sum(len(row.filled) for row in lone) > 1
    opens_with_section = is_grid and top.body[0].is_lone and could_have_sections
    numeric = {column for column in columns if mostly_values(column_of(full, column))}
    repeats = [row.cells for row in top.header if len(row.cells) > 1]
    section, last_number = "", top.body[0].number
    naming: Row | None = None
    for row in chain(top.body, rest):
        apart, last_number = row.number > last_number + 1, row.number
        text, column = row.cells[-1], len(row.cells) - 1
        if (
            is_grid
            and row.is_lone
            and _is_aside(row, columns, opens_with_section or apart, column in numeric)
        ):
            if naming:
                yield None, naming
            is_name = any(map(str.isalnum, text)) and not is_note(text)
            naming = row if is_name and (len(row.filled) > 1 or column in columns[:2]) else None
            if naming is None:
                yield None, row
        elif row.cells not in repeats:
            section, naming = naming.cells[-1].rstrip(":") if naming else section, None
            yield section, row
    if naming:
        yield None, naming


def _is_aside(row: Row, columns: list[int], expected: bool, among_values: bool) -> bool:
    """Whether a lone row is a section's name or a note."""
    text, count = row.cells[-1], len(row.filled)
    if count > 1:
        return bool(row.cell(columns[0])) and (count > 2 or expected or (len(columns) == 2 and among_values))
    if len(row.cells) - 1 not in columns:
        return True
    return not (among_values and is_value(text)) and (expected or among_values or text.endswith(":"))


def _text(fields: Iterable[tuple[str, str]]) -> str:
    """A cell that is merged under a merged name is said once."""
    named = [f"{name}: {value}" if name else value for name, value in fields if value]
    if len(set(named)) < len(named):
        named = [field for field, run in groupby(named) for _ in islice(run, 1 if ": " in field else None)]
    return "; ".join(named)


def _prose(row: Row) -> Block:
    return Block(Kind.PROSE, " ".join(text for text, _ in groupby(row.filled)), row.lines)
