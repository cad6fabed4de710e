"""JSON and JSON Lines as `key: value` records that cite their lines."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.charset import decode, open_text
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.lines import read_lines, source

_RECORD_CHARS = 2000  # a longer object is read member by member
_PUNCTUATION = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)  # version 3.10 is not 3.1


class _Record(NamedTuple):
    fields: list[str]
    start: int
    stop: int


@register("jsonl", suffixes="jsonl ndjson")
def read_json_lines(file: IO[bytes], options: Options) -> Iterator[Block]:
    stream = open_text(file, options.encoding)
    if stream.readline(80).strip() in ("[", "{"):  # one indented value, whatever the file's name
        yield from read_json(file, options)
    else:
        stream.seek(0)
        yield from _line_records(stream)


def _line_records(lines: Iterable[str]) -> Iterator[Block]:
    for number, line in enumerate(lines, 1):
        try:
            yield Block(Kind.ROW, "; ".join(_fields("", _DECODER.decode(line))), (number, number))
        except json.JSONDecodeError:
            yield Block(Kind.CODE, line.rstrip("\n"), (number, number))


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
            yield from _line_records(io.StringIO(text))
            return
        structured = False  # settings files have comments and trailing commas
    if not structured:
        yield from read_lines(io.StringIO(text), source)
        return
    line, counted = 1, 0
    for fields, first, last in _records(text, start, ""):
        line, counted = line + text.count("\n", counted, first), first
        yield Block(Kind.ROW, "; ".join(fields), (line, line + text.count("\n", first, last)))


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
        if descend:
            del value  # it may be most of the file, and is about to be parsed again
            yield from _records(text, value_start, name)
        elif pending:
            pending = _Record([*pending.fields, *_fields(name, value)], pending.start, at)
        else:
            pending = _Record(list(_fields(name, value)), start, at)
    if pending:
        yield pending


def _fields(path: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _fields(_joined(path, key), member)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for item in value:
            yield from _fields(path, item)
    else:
        items = value if isinstance(value, list) else [value]
        shown = (item if isinstance(item, str) else json.dumps(item) for item in items if item is not None)
        if words := " ".join(", ".join(shown).split()):
            yield f"{path}: {words}" if path else words


def _is_table(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _joined(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def _skip(text: str, at: int) -> int:
    return match.end() if (match := _PUNCTUATION.match(text, at)) else at
