"""Arrays of objects, as JSON and YAML have them, are tables too."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, islice
from typing import NamedTuple

from ragctl.contract.blocks import Block, Kind, RowRole, Table
from ragctl.extract.structure.tables.records import BATCH_ROWS, Typist, Written

_MOST_COLUMNS = 200  # objects whose keys are data have no columns to speak of


class Item(NamedTuple):
    block: Block
    array: str | None = None  # the keys that lead to the array that it is in
    fields: Mapping[str, str] | None = None  # only on the first block of each object


def with_records(items: Iterable[Item]) -> Iterator[Block]:
    for array, run in groupby(items, lambda item: item.array):
        yield from _table(array, run)


def _table(caption: str | None, items: Iterator[Item]) -> Iterator[Block]:
    if caption is None:
        yield from (item.block for item in items)
        return
    following = list(islice(items, BATCH_ROWS))
    names = tuple(dict.fromkeys(name for item in following for name in item.fields or ()))[:_MOST_COLUMNS]
    typist, count = None, 0
    while batch := following:
        following = list(islice(items, BATCH_ROWS))
        objects = [item.fields for item in batch if item.fields is not None and names]
        written = [
            Written([fields.get(name, "") for name in names], (number, number))
            for number, fields in enumerate(objects, count + 1)
        ]
        count += len(written)
        typist = typist or Typist(Table(names, caption), written, separator=",", has_layout=False)
        records = typist.records(written, is_last=not following)
        for item in batch:
            record = next(records, None) if item.fields is not None else None
            if record and not item.fields and item.block.kind is Kind.CODE:
                record = record._replace(role=RowRole.BROKEN)
            yield item.block._replace(record=record)
