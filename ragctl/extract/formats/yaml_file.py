"""YAML, quoted as it is written. Its keys are headings, and its lists of flat records are tables."""

import io
from collections.abc import Iterator
from itertools import pairwise
from typing import IO, Any

from ragctl.contract.blocks import Block
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.keys import outlined
from ragctl.extract.structure.lines import read_file_lines, read_lines, source
from ragctl.extract.structure.tables.objects import Item, with_records
from ragctl.host.charset import decode

Node = Any  # of PyYAML, whose stubs lack the `id` that tells a mapping from a sequence

_MOST_PARSED_BYTES = 16 << 20
_MOST_LEVELS = 2  # of keys within a record. It also bounds what aliases can expand to.


@register("yaml", suffixes="yaml yml")
def read_yaml(file: IO[bytes], options: Options) -> Iterator[Block]:
    content = file.read(_MOST_PARSED_BYTES + 1)
    if len(content) > _MOST_PARSED_BYTES:
        file.seek(0)
        return read_file_lines(file, options.encoding, source)
    return read_lines(
        io.StringIO(decode(content, options.encoding)), lambda lines: with_records(_items(lines))
    )


def _items(lines: list[str]) -> Iterator[Item]:
    records = {start: (array, fields) for array, start, fields in _records(lines)}
    for block in outlined(lines, records.keys()):
        yield Item(block, *records.get(block.lines[0] - 1 if block.lines else -1, ()))


def _records(lines: list[str]) -> Iterator[tuple[str, int, dict[str, str]]]:
    import yaml

    try:
        documents = list(yaml.compose_all("\n".join(lines), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    except yaml.YAMLError:  # a template, such as Helm's
        return
    seen: set[int] = set()
    for array, items in (found for document in documents for found in _lists(document, "", seen)):
        objects = [fields for item in items if item.id == "mapping" and (fields := _flat(item, ""))]
        starts = [item.start_mark.line for item in items]
        if len(objects) == len(items) > 1 and all(a < b for a, b in pairwise(starts)):
            yield from ((array, start, fields) for start, fields in zip(starts, objects, strict=True))


def _lists(node: Node, path: str, seen: set[int]) -> Iterator[tuple[str, list[Node]]]:
    """The outermost, in the file's order. An alias is not followed."""
    if id(node) in seen:
        return
    seen.add(id(node))
    if node.id == "sequence" and seen.isdisjoint(map(id, node.value)):
        seen.update(map(id, node.value))
        yield path, node.value
    elif node.id == "mapping":
        for key, member in node.value:
            yield from _lists(member, f"{path}.{key.value}".lstrip(".") if key.id == "scalar" else path, seen)


def _flat(node: Node, path: str, levels: int = _MOST_LEVELS) -> dict[str, str] | None:
    """None if it is nested as settings are, and not as a record is."""
    if node.id != "mapping":
        scalars = node.value if node.id == "sequence" else [node]
        if any(each.id != "scalar" for each in scalars):
            return None
        return {
            path: " ".join(", ".join(each.value for each in scalars if not each.tag.endswith("null")).split())
        }
    fields: dict[str, str] = {}
    for key, member in node.value:
        name = path if key.value == "<<" else f"{path}.{key.value}".lstrip(".")
        found = _flat(member, name, levels - 1) if levels and key.id == "scalar" else None
        if found is None:
            return None
        fields = found | fields if key.value == "<<" else fields | found
    return fields
