"""An Office chart as a table, from the copy of its data that the chart keeps."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.structure.tables import Row, table_blocks
from ragctl.extract.workbooks.number_format import displayed

Points = dict[int, str]


def chart_blocks(part: bytes, page: int | None = None) -> Iterator[Block]:
    """A row for each category and a column for each series. The chart's title is the caption."""
    root = fromstring(part)
    from_1904 = any(flag.get("val", "1") in ("1", "true") for flag in root.iterfind("{*}date1904"))
    caption = _title(root.find("{*}chart"))
    axes = [axis for kind in ("cat", "date", "val") for axis in root.iterfind(f".//{{*}}{kind}Ax")]
    across, up, *others = [*map(_title, axes), "", ""]
    # Series that share their categories share a table. Those of a scatter chart seldom do.
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, Points]]] = {}
    for series in root.iterfind(".//{*}ser"):
        name = " ".join(filter(None, (value.text for value in series.iterfind("{*}tx//{*}v"))))
        if up and up != name and len(axes) == 2:  # with a second axis, the title is of some series only
            name = f"{name} ({up})" if name else up
        categories = _points(series, ("cat", "xVal"), from_1904)
        columns = tables.setdefault(tuple(categories.items()), [])
        columns.append((name, _points(series, ("val", "yVal"), from_1904)))
        if sizes := _points(series, ("bubbleSize",), from_1904):
            columns.append((f"{name} size", sizes))
    for labels, columns in tables.items():
        yield from table_blocks(
            _rows([(across, dict(labels)), *columns]), page, caption=caption, header_rows=1
        )
    yield Block(Kind.PROSE, "; ".join(filter(None, (up, *others) if len(axes) > 2 else ())), page=page)


def _rows(columns: list[tuple[str, Points]]) -> Iterator[Row]:
    yield Row([name or ("Value" if at else "Category") for at, (name, _) in enumerate(columns)])
    for index in sorted({index for _, points in columns[1:] for index in points}):
        yield Row([points.get(index, "") for _, points in columns])


def _title(owner: Element | None) -> str:
    if owner is None:
        return ""
    lines = (
        "".join(run.text or "" for run in p.iterfind(".//{*}t"))
        for p in owner.iterfind("{*}title/{*}tx//{*}p")
    )
    return " ".join(lines).strip() or owner.findtext("{*}title//{*}v", "")


def _points(series: Element, roles: tuple[str, ...], from_1904: bool) -> Points:
    source = next((found for role in roles for found in series.iterfind(f"{{*}}{role}")), None)
    if source is None:
        return {}
    points: Points = {}
    code = source.findtext(".//{*}formatCode", "General")
    is_numeric = any(child.tag.endswith(("numRef", "numLit")) for child in source)
    innermost, *outer = source.findall(".//{*}lvl") or [source]
    for point in innermost.iterfind(".//{*}pt"):
        text = point.findtext("{*}v", "")
        if is_numeric and text[-1:].isdigit():
            text = displayed(float(text), point.get("formatCode", code), from_1904=from_1904)
        points[int(point.get("idx", 0))] = text
    for level in outer:  # a group is named at its first point only
        groups = {int(point.get("idx", 0)): point.findtext("{*}v", "") for point in level}
        group = ""
        for index in sorted(points):
            group = groups.get(index, group)
            points[index] = f"{group} {points[index]}"
    return points
