"""Equations as one line of text, from Word's markup and from MathML. Tags come without their namespaces."""

import re
from xml.etree.ElementTree import Element

from ragctl.extract.structure.scripts import subscript, superscript

_ATOM = re.compile(r"[\w.]*|\([^()]*\)")


def office_math(node: Element) -> str:
    def part(name: str) -> str:
        return "".join(map(office_math, node.findall(name)))

    def sign(name: str, default: str) -> str:
        found = node.find(f"{node.tag}Pr/{name}")
        return default if found is None else found.get("val", default)

    match node.tag:
        case "t":
            return node.text or ""
        case "del":
            return ""
        case "f":
            return f"{_grouped(part('num'))}/{_grouped(part('den'))}"
        case "sSup" | "sSub" | "sSubSup" | "limLow":
            return _scripted(part("e"), part("sub") + part("lim"), part("sup"))
        case "rad":
            return _root(part("e"), part("deg"))
        case "nary":
            return f"{_scripted(sign('chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "d":
            inner = sign("sepChr", "|").join(map(office_math, node.findall("e")))
            return f"{sign('begChr', '(')}{inner}{sign('endChr', ')')}"
        case _:
            separator = {"func": " ", "mr": ", ", "m": "; ", "eqArr": "; ", "oMathPara": "; "}.get(
                node.tag, ""
            )
            return separator.join(filter(None, map(office_math, node)))


def mathml(node: Element) -> str:
    match node.tag, [mathml(child) for child in node]:
        case "annotation", _:
            return ""
        case "mfrac", [top, bottom]:
            return f"{_grouped(top)}/{_grouped(bottom)}"
        case "msup", [base, above]:
            return _scripted(base, "", above)
        case "msub" | "munder", [base, below]:
            return _scripted(base, below, "")
        case "msubsup" | "munderover", [base, below, above]:
            return _scripted(base, below, above)
        case "mroot", [base, degree]:
            return _root(base, degree)
        case "msqrt", parts:
            return _root("".join(parts), "")
        case tag, parts:
            return (node.text or "").strip() + {"mtable": "; ", "mtr": ", "}.get(tag, "").join(parts)
    return ""


def _grouped(text: str) -> str:
    return text if _ATOM.fullmatch(text) else f"({text})"


def _scripted(base: str, below: str, above: str) -> str:
    return base + (below and subscript(below)) + (above and superscript(above))


def _root(base: str, degree: str) -> str:
    return f"{degree and superscript(degree)}√{_grouped(base)}"
