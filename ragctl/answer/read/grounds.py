"""What the generator sets down before it answers: its quotes, whether they settle the question, and any sums."""

import re
from datetime import date
from typing import NamedTuple

from ragctl.answer.check import exact
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.generator import Reply
from ragctl.answer.read import arithmetic
from ragctl.runtime.generation.grammar import of_choice, of_pattern

ROOM = 400  # tokens, for all of them
_MOST_QUOTES, _QUOTE_TOKENS = 3, 100
_MOST_CALCULATIONS, _CALCULATION_TOKENS = 2, 36
_WITHIN_A_WORD = re.compile(r"[^\W\d]+\d\w*|\d+x\d+")  # as in IPv6 and 24x7
_CALCULATION = of_pattern(f" {arithmetic.CALCULATION} =")


class Calculation(NamedTuple):
    expression: str
    result: str


def quotes(reply: Reply, sentences: dict[str, Excerpt]) -> list[Excerpt]:
    """Each is one of `sentences`. Once its first words tell which, the rest is forced, and costs one step."""
    left, found = dict(sentences), list[Excerpt]()
    while left and len(found) < _MOST_QUOTES and (not found or reply.odds(["Quote"], ["Found"]) > 0):
        reply.add("Quote:")
        written = reply.write(_QUOTE_TOKENS, of_choice([f" {text}\n" for text in left]))
        if not written.endswith("\n"):
            reply.add("\n")
        begun = written.strip().rstrip("\ufffd")
        meant = begun if begun in left else next((text for text in left if text.startswith(begun)), None)
        if meant is None:  # a tokenizer that does not give back what it was given
            break
        found.append(left.pop(meant))
    return found


def found_odds(reply: Reply) -> float:
    """That the excerpts settle the question. The reply goes on as if they did."""
    reply.add("Found:")
    odds = reply.odds([" yes"], [" no"])
    reply.add(" yes\n")
    return odds


def calculations(
    reply: Reply, question: str, quoted: str, known: str, *, at_least: int = 0
) -> list[Calculation]:
    """It writes each up to its equals sign. One with no result, or with a number from nowhere, is taken back.

    It leans to calculating, and believes whatever comes out. So unless it is made to, it may only join a number of
    the question to one of the quotes.
    """
    made: list[Calculation] = []
    joined = [exact.numbers(_WITHIN_A_WORD.sub("", text)) for text in (question, quoted)]
    while len(made) < _MOST_CALCULATIONS:
        is_forced, start = len(made) < at_least, len(reply.transcript.tokens)
        if not (is_forced or (all(joined) and reply.odds(["Calculate"], ["Answer"]) > 0)):
            break
        reply.add("Calculate:")
        expression = reply.write(_CALCULATION_TOKENS, _CALCULATION).strip(" =")
        result = arithmetic.calculated(expression, date.today())
        is_to_the_point = is_forced or all(arithmetic.uses_any(expression, side) for side in joined)
        if not (
            result and is_to_the_point and arithmetic.rests_on(expression, exact.numbers(known, loosely=True))
        ):
            reply.transcript.rewind(start)
            break
        reply.add(f" {result}\n")
        made.append(Calculation(expression, result))
        known += f"\n{result}"
        joined = [side | exact.numbers(result) for side in joined]
    return made
