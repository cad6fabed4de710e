"""Shows an answer: its statements as they come, then its sources."""

import textwrap
from itertools import groupby

from ragctl.cli.sources import linked, marked, place_of, say_hits
from ragctl.cli.terminal import one_line, paint, safe, say
from ragctl.contract.results import AskResult, Citation, Statement, in_words

_MOST_RUNS = 60


def say_statement(statement: Statement) -> None:
    marks = "".join(f"[{n}]" for n in statement.citations)
    # After a block the mark gets its own line, where it cannot be copied as part of a command.
    gap = "\n" if "\n" in statement.text.strip() else " "
    say(safe(statement.text) + gap * bool(marks) + paint(marks, fg="cyan"), end="")


def say_answer(result: AskResult, *, several: bool = False) -> None:
    """What follows the statements: the sources, each with its collection if there are `several`, or why not."""
    if result.abstained:
        say(f"{in_words(result)} {safe(result.reason or '')}".strip())
        if result.nearest:
            say("\nThe nearest passages:\n")
            say_hits(result.nearest, several=several)
    else:
        say("\n\n" + _sources(result, result.answer or "", several=several))


def say_sources(result: AskResult, *, several: bool = False) -> None:
    """Every citation with its quote, even one that the answer gave in full."""
    say(_sources(result, "", several=several))


def _sources(result: AskResult, shown: str, *, several: bool) -> str:
    shown, is_disputed = " ".join(shown.split()), bool(result.conflicts)

    def described(citation: Citation) -> str:
        date = f"  ({safe(citation.date)})" if is_disputed and citation.date else ""
        is_shown = citation in result.citations and " ".join(citation.quote.split()) in shown
        quote = "" if is_shown else "\n" + textwrap.indent(_quote_of(citation), "    ")
        return place_of(citation, several=several) + date + quote

    def listed(citations: list[Citation]) -> list[str]:
        """Neighbours that would read the same, as sentences quoted from one page do, share a line."""
        return [
            f"{paint(''.join(f'[{citation.n}]' for citation in alike), fg='cyan')} {description}"
            for description, alike in groupby(citations, described)
        ]

    lines = listed(result.citations) + _rows_used(result)
    if is_disputed:
        heading = "Other versions say" if result.conflicts[1:] else "Another version says"
        lines.append("\n" + paint(f"{heading} otherwise:", fg="yellow"))
        lines += listed(result.conflicts)
    return "\n".join(lines)


def _rows_used(result: AskResult) -> list[str]:
    """Where they are more than the citations show."""
    used = result.table.used if result.table else []
    if sum(len(part.rows) for part in used) <= len(result.citations):
        return []
    places = (linked(part.path) + f", sheet {one_line(part.sheet or '')}" * bool(part.sheet) for part in used)
    return [
        "",
        *(f"Rows used in {place}: {_runs(part.rows)}" for place, part in zip(places, used, strict=True)),
    ]


def _runs(numbers: list[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0])]
    shown = (f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:_MOST_RUNS])
    rest = sum(map(len, runs[_MOST_RUNS:]))
    return ", ".join(shown) + f" and {rest:,} more, which --json lists" * bool(rest)


def _quote_of(citation: Citation) -> str:
    quote, shown, done = citation.quote, "", 0
    for start, end in citation.highlights:
        shown += paint(safe(quote[done:start]), dim=True) + marked(quote[start:end])
        done = end
    return shown + paint(safe(quote[done:]), dim=True)
