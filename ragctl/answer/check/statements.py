"""Turns what the generator writes into statements that may be shown: each is checked, and cited or withheld."""

from collections.abc import Sequence
from typing import NamedTuple

from ragctl.answer.check.exact import is_negated
from ragctl.answer.check.support import VERDICT, Checker
from ragctl.answer.decision import Claim
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.text import spans
from ragctl.text.words import all_words


class Checked(NamedTuple):
    claim: Claim | None  # None if it failed, and nothing can take its place
    drawn_on: Sequence[Excerpt]  # also if it failed
    fault: str = ""


def checked(written: str, checker: Checker) -> Checked:
    """A faulty copy gives way to its source's words. So does a step, as a procedure with a hole would mislead."""
    text = written.strip()
    gap = "\n" if "\n" in written else " "
    support = checker.support(text)
    if not support.fault:
        is_quote = any(all_words(text) == all_words(source.text) for source in support.sources)
        return Checked(Claim(text, tuple(support.sources), quoted=is_quote, gap=gap), support.sources)
    step = next((source for source in support.sources[:1] if spans.is_item(source.text)), None)
    source = support.copied or (step if spans.is_item(text) and not checker.is_translated else None)
    verdict = VERDICT.match(text)
    if source is None or (verdict and is_negated(text[verdict.end() :]) != is_negated(source.text)):
        return Checked(None, support.sources, support.fault)
    quote = Claim((f"{verdict[1]}. " if verdict else "") + source.text, (source,), quoted=True, gap=gap)
    return Checked(quote, support.sources, support.fault)
