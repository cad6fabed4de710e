"""JSON and JSON Lines as `key: value` records that cite their lines. The outermost arrays of objects are tables."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.lines import read_lines, source
from ragctl.extract.structure.tables import Typed
from ragctl.extract.structure.tables.objects import Item, with_records
from ragctl.host.charset import decode, open_text

_RECORD_CHARS = 2000  # a longer object is read member by member
_PUNCTUATION = re.compile(r"[\s,:]*")
# Numbers keep their text, since version 3.10 is not 3.1.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=lambda text: Typed(text, float(text)), strict=False)


class _Record(NamedTuple):
    fields: list[str]
    start: int
    stop: int
    array: str | None = None
    cells: dict[str, str] | None = None


@register("jsonl", suffixes="jsonl ndjson")
def read_json_lines(file: IO[bytes], options: Options) -> Iterator[Block]:
    stream = open_text(file, options.encoding)
    if stream.readline(80).strip() in ("[", "{"):  # one indented value, whatever the file's name
        yield from read_json(file, options)
    else:
        stream.seek(0)
        yield from with_records(_line_records(stream))


def _line_records(lines: Iterable[str]) -> Iterator[Item]:
    for number, line in enumerate(lines, 1):
        try:
            value = _DECODER.decode(line)
        except json.JSONDecodeError:
            # A line that is cut short is a record of which nothing is known.
            cells: dict[str, str] | None = {} if line.lstrip().startswith("{") else None
            yield Item(Block(Kind.CODE, line.rstrip("\n"), (number, number)), "", cells)
        else:
            yield Item(Block(Kind.ROW, "; ".join(_fields("", value)), (number, number)), "", _cells(value))


@register("json", suffixes="json")
def read_json(file: IO[bytes], options: Options) -> Iterator[Block]:
    file.seek(0)
    text = decode(file.read(), options.encoding)
    start = _skip(text, 0)
    try:
        json.loads(text, object_pairs_hook=lambda _: None, strict=False)
        structured = text[start] in "[{"
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            yield from with_records(_line_records(io.StringIO(text)))
            return
        structured = False  # settings files have comments and trailing commas
    if not structured:
        yield from read_lines(io.StringIO(text), source)
        return
    yield from with_records(_items(text, start))


def _items(text: str, start: int) -> Iterator[Item]:
    line, counted = 1, 0
    for fields, first, last, array, cells in _records(text, start, ""):
        line, counted = line + text.count("\n", counted, first), first
        lines = line, line + text.count("\n", first, last)
        yield Item(Block(Kind.ROW, "; ".join(fields), lines), array, cells)


def _records(text: str, opening: int, path: str) -> Iterator[_Record]:
    """The members of the container at `opening`: neighbouring small ones together, array items apart."""
    in_array = text[opening] == "["
    pending = None
    at = opening + 1
    while text[start := _skip(text, at)] not in "]}":
        name, value_start = path, start
        if not in_array:
            key, at = _DECODER.raw_decode(text, start)
            name, value_start = _joined(path, key), _skip(text, at)
        value, at = _DECODER.raw_decode(text, value_start)
        nested = isinstance(value, dict | list)
        descend = nested and (at - start > _RECORD_CHARS or _is_table(value))
        if pending and (descend or (nested and in_array) or at - pending.start > _RECORD_CHARS):
            yield pending
            pending = None
        cells = _cells(value) if in_array else None
        if descend:
            del value  # it may be most of the file, and is about to be parsed again
            members = _records(text, value_start, name)
            yield from members if cells is None else _as_one_row(members, path, cells)
        elif pending:
            pending = pending._replace(fields=[*pending.fields, *_fields(name, value)], stop=at)
        else:
            pending = _Record(list(_fields(name, value)), start, at, None if cells is None else path, cells)
    if pending:
        yield pending


def _as_one_row(members: Iterable[_Record], array: str, cells: dict[str, str]) -> Iterator[_Record]:
    for at, member in enumerate(members):
        yield member._replace(array=array, cells=None if at else cells)


def _cells(value: object) -> dict[str, str] | None:
    """An object's members, less any tables of its own."""
    if not isinstance(value, dict):
        return None
    return dict(_leaves("", {key: member for key, member in value.items() if not _is_table(member)}))


def _fields(path: str, value: object) -> Iterator[str]:
    return (f"{name}: {words}" if name else words for name, words in _leaves(path, value))


def _leaves(path: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _leaves(_joined(path, key), member)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for item in value:
            yield from _leaves(path, item)
    elif isinstance(value, Typed):
        yield path, value
    else:
        items = value if isinstance(value, list) else [value]
        shown = (item if isinstance(item, str) else json.dumps(item) for item in items if item is not None)
        if words := " ".join(", ".join(shown).split()):
            yield path, words


def _is_table(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _joined(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def _skip(text: str, at: int) -> int:
    return match.end() if (match := _PUNCTUATION.match(text, at)) else at
