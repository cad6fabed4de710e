"""Shows an answer: its statements as they come, then its sources."""

import textwrap

from ragctl.cli.sources import place_of, say_hits
from ragctl.cli.terminal import paint, safe, say
from ragctl.contract.results import AskResult, Citation, Statement


def say_statement(statement: Statement) -> None:
    marks = "".join(f"[{n}]" for n in statement.citations)
    # After a block the mark gets its own line, where it cannot be copied as part of a command.
    gap = "\n" if "\n" in statement.text.strip() else " "
    say(safe(statement.text) + gap * bool(marks) + paint(marks, fg="cyan"), end="")


def say_answer(result: AskResult) -> None:
    """What follows the statements: the sources, or why there is no answer."""
    if result.abstained:
        say(f"The documents do not answer this. {safe(result.reason or '')}".strip())
        if result.nearest:
            say("\nThe nearest passages:\n")
            say_hits(result.nearest)
    else:
        say("\n\n" + _sources(result, shown=result.answer or ""))


def say_sources(result: AskResult) -> None:
    """Every citation with its quote, even one that the answer gave in full."""
    say(_sources(result, shown=""))


def _sources(result: AskResult, shown: str) -> str:
    shown, is_disputed = " ".join(shown.split()), bool(result.conflicts)
    lines = [
        _cited(citation, with_date=is_disputed, with_quote=" ".join(citation.quote.split()) not in shown)
        for citation in result.citations
    ]
    if is_disputed:
        heading = "Other versions say" if result.conflicts[1:] else "Another version says"
        lines.append("\n" + paint(f"{heading} otherwise:", fg="yellow"))
        lines += [_cited(conflict, with_date=True, with_quote=True) for conflict in result.conflicts]
    return "\n".join(lines)


def _cited(citation: Citation, *, with_date: bool, with_quote: bool) -> str:
    date = f"  ({safe(citation.date)})" if with_date and citation.date else ""
    quote = "\n" + paint(textwrap.indent(safe(citation.quote), "    "), dim=True) if with_quote else ""
    return f"{paint(f'[{citation.n}]', fg='cyan')} {place_of(citation)}{date}{quote}"
