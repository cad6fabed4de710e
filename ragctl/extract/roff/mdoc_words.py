"""The words that mdoc's inline macros print. They call one another along a line: `.Op Fl o Ar file`."""

from ragctl.extract.roff.escapes import JOIN
from ragctl.extract.roff.source import Line

CELL_BREAK = "\t"

_PAIRS = {"A": "<>", "B": "[]", "Br": "{}", "D": "“”", "O": "[]", "P": "()", "Q": '""', "S": "‘’"}
_ENCLOSING = {f"{name}q": pair for name, pair in _PAIRS.items()} | {"Op": "[]", "Ql": "‘’", "In": "<>"}
_FIXED = {
    **{f"{name}o": pair[0] + JOIN for name, pair in _PAIRS.items()},
    **{f"{name}c": JOIN + pair[1] for name, pair in _PAIRS.items()},
    "Ns": JOIN,
    "Ap": f"{JOIN}'{JOIN}",
    "Ta": CELL_BREAK,
    "Nd": "—",
    "Fc": f"{JOIN})",
    "At": "AT&T UNIX",
    "Bx": "BSD",
    "Bsx": "BSD/OS",
    "Dx": "DragonFly",
    "Fx": "FreeBSD",
    "Nx": "NetBSD",
    "Ox": "OpenBSD",
    "Ux": "UNIX",
}
_STYLES = """Ad An Cd Cm Dv Em Er Ev Fa Fd Ft Ic Lb Li Lk Ms Mt No Pa St Sx Sy Tn Va Vt Xc Xo
    %A %B %C %D %I %J %N %O %P %Q %R %T %U %V""".split()  # noqa: SIM905
_CALLABLE = {*_ENCLOSING, *_FIXED, *_STYLES, "Ar", "Fl", "Fn", "Fo", "Nm", "Pf", "Xr"}
_OPENING, _CLOSING = frozenset("(["), frozenset(".,:;)]?!")
_PUNCTUATION = _OPENING | _CLOSING | {"|"}
_MAX_WORDS = 200


class Phrases:
    def __init__(self) -> None:
        self._name = ""  # what a bare .Nm stands for
        self._is_spaced = True

    def line(self, line: Line) -> str:
        if not line.macro:
            return line.text
        if line.macro == "Sm":
            self._is_spaced = line.words[0] == "on" if line.words else not self._is_spaced
            return f"{JOIN} " * self._is_spaced
        if line.macro == "Ex":
            return f"The {self._name} utility exits 0 on success, and >0 if an error occurs."
        if line.macro == "Rv":
            return "On success 0 is returned. Otherwise -1 is returned, and errno indicates the error."
        if line.macro not in _CALLABLE or line.words in (["-nosplit"], ["-split"]):
            return ""
        return self.of([line.macro, *line.words])

    def of(self, words: list[str]) -> str:
        """A JOIN is left at either end where no space may come between this text and its neighbour."""
        text = (" " if self._is_spaced else "").join(filter(None, self._printed(words[:_MAX_WORDS])))
        text = text.replace(f"{JOIN} ", JOIN).replace(f" {JOIN}", JOIN)
        ends_open = text.endswith(JOIN) or not self._is_spaced
        return JOIN * text.startswith(JOIN) + text.replace(JOIN, "") + JOIN * ends_open

    def _printed(self, words: list[str]) -> list[str]:
        if not words:
            return []
        word, rest = words[0], words[1:]
        if word in _ENCLOSING:  # to the end of the line, but for its last punctuation
            end = len(rest)
            while end and rest[end - 1] in _CLOSING:
                end -= 1
            left, right = list(_ENCLOSING[word])
            return [left + JOIN, *self._printed(rest[:end]), JOIN + right, *self._printed(rest[end:])]
        if word not in _CALLABLE:
            return [JOIN * (word in _CLOSING) + word + JOIN * (word in _OPENING), *self._printed(rest)]
        if word == "Pf":
            return ["".join(rest[:1]) + JOIN, *self._printed(rest[1:])]
        count = next(
            (at for at, arg in enumerate(rest) if arg in _CALLABLE or arg in _PUNCTUATION), len(rest)
        )
        if word == "Fl" and rest[count : count + 1] in (["|"], [","]) and rest[count + 1 : count + 2]:
            rest[count + 1 : count + 1] = [] if rest[count + 1] in _CALLABLE else ["Fl"]
        following = rest[count] if count < len(rest) else ""
        return [self._call(word, rest[:count], following), *self._printed(rest[count:])]

    def _call(self, macro: str, arguments: list[str], following: str) -> str:
        text = (" " if self._is_spaced else "").join(arguments)
        match macro, arguments:
            case "Fl", []:
                return "-" + JOIN * (following in _CALLABLE)
            case "Fl", _:
                return " ".join(f"-{flag}" for flag in arguments)
            case "Ar", []:
                return "" if following in _OPENING else "file ..."
            case "Nm", _:
                self._name = self._name or text
                return text or self._name
            case "Xr", [name, section, *_]:
                return f"{name}({section})"
            case "Fn", [name, *parameters]:
                return f"{name}({', '.join(parameters)})"
            case "Fo", _:
                return f"{text}({JOIN}"
        return (" " if self._is_spaced else "").join(filter(None, [_FIXED.get(macro), text]))
