"""An answer for a client that knows only OpenAI's fields: marked statements, their sources, and annotations."""

import re
from typing import Any
from urllib.parse import urlencode

from ragctl.contract.results import AskResult, Citation, Statement, in_words
from ragctl.text.places import position

_SOURCES = "\n\nSources:\n"
_MARKS = re.compile(r"[ \n](?:\[\d+\])+")


def marked(statement: Statement) -> str:
    # After a block the marks get their own line, where they cannot be copied as part of a command.
    gap = "\n" if "\n" in statement.text.strip() else " "
    return statement.text + gap * bool(statement.citations) + "".join(f"[{n}]" for n in statement.citations)


def ending(result: AskResult) -> str:
    """What follows the statements."""
    if result.abstained:
        return in_words(result)
    text = _SOURCES + _listed(result.citations, dated=bool(result.conflicts))
    if result.conflicts:
        text += "\n\nOther versions say otherwise:\n" + _listed(result.conflicts, dated=True)
    return text


def annotations(result: AskResult, base_url: str) -> list[dict[str, Any]]:
    """One for each mark, with its offsets in the text."""
    citations = {citation.n: citation for citation in result.citations}
    found, written = [], 0
    for statement in result.statements:
        written += len(marked(statement))
        start = written - sum(len(f"[{n}]") for n in statement.citations)
        for n in statement.citations:
            end, source = start + len(f"[{n}]"), citations[n]
            link = {"title": _place(source), "url": _url(source, base_url)}
            found.append(
                {"type": "url_citation", "url_citation": {"start_index": start, "end_index": end} | link}
            )
            start = end
    return found


def without_sources(reply: str) -> str:
    """A reply comes back as history, where its marks and paths are not something to ask about."""
    answer, heading, _ = reply.rpartition(_SOURCES + "- [")
    return _MARKS.sub("", answer) if heading else reply


def _listed(citations: list[Citation], *, dated: bool) -> str:
    return "\n".join(
        f"- [{citation.n}] {_as_code(_place(citation))}"
        + f" ({citation.date})" * bool(dated and citation.date)
        + " (changed since it was indexed)" * citation.stale
        for citation in citations
    )


def _place(citation: Citation) -> str:
    line = f":{citation.lines[0]}" if citation.lines else ""
    return " ".join(", ".join(filter(None, [citation.path + line, position(citation)])).splitlines())


def _as_code(text: str) -> str:
    """Front ends render Markdown, and a file's name must not become a link or a picture."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _url(citation: Citation, base_url: str) -> str:
    query = f"?{urlencode({'collection': citation.collection})}" if citation.collection else ""
    page = f"#page={citation.page}" if citation.page and citation.path.lower().endswith(".pdf") else ""
    return f"{base_url}originals/{citation.file_id}{query}{page}"
