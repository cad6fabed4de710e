"""A DOCX file's styles and list definitions: how a paragraph or a run looks, once inheritance is applied."""

from xml.etree.ElementTree import Element

from ragctl.extract.word.elements import Item, Role, outline_of, role_of
from ragctl.extract.word.numbering import BULLET, Counter, Level
from ragctl.extract.word.package import integer
from ragctl.extract.word.symbols import bullet

Properties = dict[str, str]

_OFF = ("0", "false", "off")
_BODY_TEXT = 9  # the outline level that is none


def properties(node: Element | None) -> Properties:
    """A `pPr` or an `rPr`, flattened. A switch that is there without a value is on."""
    if node is None:
        return {}
    found = {child.tag: child.get("val", "1") for child in (*node, *node.iterfind("numPr/*"))}
    if found.pop("rFonts", None) and (font := _font(node)):
        found["font"] = font
    return found


def is_on(found: Properties, *switches: str) -> bool:
    return any(found.get(switch, "0") not in _OFF for switch in switches)


def _font(run_properties: Element | None) -> str:
    fonts = None if run_properties is None else run_properties.find("rFonts")
    return "" if fonts is None else fonts.get("ascii", "")


class Styles:
    def __init__(self, styles: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in styles.iterfind("style")}
        self._resolved: dict[str, tuple[Properties, Properties]] = {}
        self.defaults = properties(styles.find("docDefaults/rPrDefault/rPr"))

    def paragraph(self, style: str) -> Properties:
        """With the name of the nearest style that has a role as `role`."""
        return self._resolve(style)[0]

    def run(self, style: str) -> Properties:
        return self._resolve(style)[1]

    def _resolve(self, key: str) -> tuple[Properties, Properties]:
        if key not in self._resolved:
            self._resolved[key] = {}, {}  # ends a cycle
            style = self._styles.get(key, Element("style"))
            about = properties(style)
            paragraph, run = self._resolve(about["basedOn"]) if "basedOn" in about else ({}, {})
            name = about.get("name", key)
            named = {"outlineLvl": str(outline_of(name) - 1)} if outline_of(name) else {}
            if role_of(name) is not Role.BODY or name.lower() == "subtitle":
                named = {"role": name, "outlineLvl": str(_BODY_TEXT)}
            paragraph = paragraph | properties(style.find("pPr")) | named | {"name": name}
            self._resolved[key] = paragraph, run | properties(style.find("rPr"))
        return self._resolved[key]


def outline_level(paragraph: Properties) -> int:
    level = integer(paragraph.get("outlineLvl"), _BODY_TEXT)
    return level + 1 if level < _BODY_TEXT else 0


class Lists:
    """Lists that share an abstract definition share their count, until an override starts it again."""

    def __init__(self, numbering: Element, styles: Styles) -> None:
        self._counter = Counter()
        self._lists: dict[str, tuple[str, dict[int, Level]]] = {}
        self._restarts: set[tuple[str, int]] = set()
        self._level_of_style: dict[tuple[str, str], int] = {}
        abstracts = {node.get("abstractNumId", ""): node for node in numbering.iterfind("abstractNum")}
        instances = {node.get("numId", ""): node for node in numbering.iterfind("num")}
        series_of = {key: properties(node).get("abstractNumId", "") for key, node in instances.items()}
        for key, instance in instances.items():
            series = series_of[key]
            if link := properties(abstracts.get(series)).get("numStyleLink"):
                series = series_of.get(styles.paragraph(link).get("numId", ""), series)
            if series in abstracts:
                self._define(key, series, abstracts[series], instance)

    def _define(self, key: str, series: str, abstract: Element, instance: Element) -> None:
        levels = {}
        for node in (*abstract.iterfind("lvl"), *instance.iterfind("lvlOverride/lvl")):
            at, about = integer(node.get("ilvl")), properties(node)
            levels[at] = _level(about, _font(node.find("rPr")))
            if "pStyle" in about:
                self._level_of_style[key, about["pStyle"]] = at
        for override in instance.iterfind("lvlOverride"):
            at, start = integer(override.get("ilvl")), properties(override).get("startOverride")
            if start and at in levels:
                levels[at] = levels[at]._replace(start=integer(start, 1))
                self._restarts.add((key, at))
        self._lists[key] = series, levels

    def next(self, paragraph: Properties) -> Item | None:
        key = paragraph.get("numId", "")
        if key not in self._lists:
            return Item(BULLET) if not key and paragraph["name"].lower().startswith("list bullet") else None
        series, levels = self._lists[key]
        level = integer(
            paragraph.get("ilvl"), self._level_of_style.get((key, paragraph.get("pStyle", "")), 0)
        )
        if (key, level) in self._restarts:
            self._restarts.remove((key, level))
            self._counter.restart(series, level)
        item = self._counter.next(series, levels, min(level, 8))
        # Word's "List Bullet 2" is the top level of a list of its own, drawn further in.
        name, _, depth = paragraph["name"].lower().rpartition(" ")
        if name in ("list bullet", "list number") and not item.level:
            item = item._replace(level=min(max(integer(depth, 1) - 1, 0), 8))
        return item if item.label else None


def _level(about: Properties, font: str) -> Level:
    pattern, style = about.get("lvlText", ""), about.get("numFmt", "decimal")
    return Level(
        bullet(pattern, font) if style == "bullet" else pattern,
        style,
        integer(about.get("start")),
        is_on(about, "isLgl"),
        integer(about.get("lvlRestart"), 9),
    )
