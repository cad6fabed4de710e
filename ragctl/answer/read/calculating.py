"""Applies a rule to the asker's numbers. The generator writes each calculation, and code supplies its result."""

import re
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from ragctl.answer.generator import Generator
from ragctl.answer.prompts import prompt
from ragctl.answer.read import arithmetic
from ragctl.runtime.generation.grammar import of_pattern

CALCULATING = prompt(__package__, "calculating.txt")
ROOM = 200  # tokens, for all of them with their results

_MOST, _TOKENS = 3, 40
_IN_HUNDREDTHS = re.compile(
    r"(?<![\w.,:])(\d\d?(?:[.,]\d+)?)(?:p\b(?!\.m)| ?(?:¢|(?:pence|cents?|centimes?|ct|Rappen)\b))", re.I
)


class Calculation(NamedTuple):
    expression: str
    result: str

    def __str__(self) -> str:
        return f"{self.expression} = {self.result}"


def of(question: str, rule: str, generator: Generator) -> list[Calculation]:
    """They end at a date, or before one with no result or a number from nowhere. The first has one of the asker's.

    The generator is not shown its own answer, for it would write whatever sum comes to that.
    """
    made: list[Calculation] = []
    known = message = f"Rule: {in_whole_units(rule)}\nQuestion: {question}"
    with generator.replying(CALCULATING, generator.count(message) + ROOM) as reply:
        reply.add(message)
        reply.begin()
        while len(made) < _MOST:
            expression = reply.write(_TOKENS, of_pattern(f"{arithmetic.pattern_for(known)} =")).strip(" =")
            result = arithmetic.calculated(expression, date.today())
            is_theirs = made or arithmetic.draws_on(expression, question)
            if not (result and is_theirs and arithmetic.rests_on(expression, known)):
                break
            made.append(Calculation(expression, result))
            known += f"\n{result}"
            reply.add(f" {result}")
            if arithmetic.is_a_date(result) or reply.write(1) != "\n":
                break
    return made


def in_whole_units(text: str) -> str:
    """Its pence and cents as pounds and dollars. A result has no unit, and would be taken for one of those."""
    return _IN_HUNDREDTHS.sub(lambda found: str(Decimal(found[1].replace(",", ".")) / 100), text)
