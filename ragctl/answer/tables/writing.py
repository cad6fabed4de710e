"""What the generator is asked of a table: whether a query suits the question, and then the query."""

import math
import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from ragctl.answer.confidence import Features, bounded
from ragctl.answer.generator import ASIDE_TOKENS, Generator, Reply
from ragctl.answer.prompts import prompt
from ragctl.answer.tables.flaws import FlawError
from ragctl.answer.tables.grammar import grammar_for, missing_from
from ragctl.answer.tables.idioms import idiomatic
from ragctl.answer.tables.loading import table_of, title_of
from ragctl.answer.tables.schema import described, shown_columns
from ragctl.answer.tables.sheet import folded
from ragctl.answer.tables.terms import Terms
from ragctl.contract.passages import Passage
from ragctl.runtime.generation.grammar import Grammar, GrammarError
from ragctl.runtime.generation.transcript import Token

CHOOSING, WRITING = (prompt(__package__, name) for name in ("choosing.txt", "writing.txt"))

_QUERY_TOKENS, _MOST_ADDED = 120, 2
_MOST_NAMES, _NAME_CHARS = 14, 30
_PUT_IN_ITS_MOUTH = 6.0  # it was four hundred times likelier to write something else
# In logits, to open a condition. It is apt to make one up, and what it leaves out is added.
_RELUCTANCE = 3.0
_AFTER_THE_CONDITIONS = re.compile(r"(?: (?:GROUP|ORDER) BY [^']*)?;$")
_ANSWERS = "Does that query give exactly what the question asks for?"
_HELD = 'Is there a column for "{}", or one that means the same?'


class Written(NamedTuple):
    sql: str
    signs: Features
    unmeant: frozenset[str] = frozenset()  # literals that it took only because the grammar forbade its own

    @property
    def is_plain(self) -> bool:
        return "plain" in self.signs


def query_odds(question: str, row: Passage, generator: Generator) -> float:
    """That a query over the table of `row` answers it, and not reading. The columns' names are enough for that."""
    table = table_of(row)
    title = title_of(row)[: 2 * _NAME_CHARS]
    names = ", ".join(name[:_NAME_CHARS] for name in table.columns[:_MOST_NAMES] if name)
    message = f"Table: {title} ({names})\nQuestion: {' '.join(question.split())}"
    with generator.replying(CHOOSING, generator.count(f"{message} query read")) as reply:
        reply.add(message)
        reply.begin()
        return bounded(reply.odds(["query"], ["read"]))


def written(terms: Terms, generator: Generator) -> Written:
    message = described(terms, date.today())
    columns = [column for sheet in terms.sheets for column in shown_columns(terms, sheet)]
    room = generator.count(message + terms.question) + (1 + _MOST_ADDED) * _QUERY_TOKENS + ASIDE_TOKENS
    with generator.replying(WRITING, room) as reply:
        reply.add(message)
        reply.begin()
        start = len(reply.transcript.tokens)

        def restart(text: str) -> None:
            reply.transcript.rewind(start)
            reply.add(text)

        sql, tokens = _statement(reply, grammar_for(terms, columns))
        sql, unmeant = idiomatic(sql, terms), _unmeant(reply, tokens)
        for _ in range(_MOST_ADDED):
            if not (missing := missing_from(sql, terms)) or sql.startswith("SELECT (SELECT"):
                break
            head = _AFTER_THE_CONDITIONS.sub("", sql)
            restart(opening := head + (" AND" if " WHERE " in head else " WHERE"))
            added, more = _statement(reply, grammar_for(terms, columns, missing))
            sql, tokens = opening + added.removesuffix(";") + sql[len(head) :], tokens + more
        restart(sql)
        return Written(sql.removesuffix(";"), _signs(reply, terms, sql, tokens), unmeant)


def _signs(reply: Reply, terms: Terms, sql: str, tokens: Sequence[Token]) -> Features:
    said = set(folded(sql))
    loose = " ".join(
        [word for word in terms.words if word.isalpha() and word not in said and not terms.is_idle(word)][:3]
    )
    return {
        "answers": bounded(reply.yes_odds(_ANSWERS)),
        "held": min(bounded(reply.yes_odds(_HELD.format(loose))), 0) if loose else 0,
        "strain": math.log1p(sum(token.overruled - token.log_prob for token in tokens)),
    }


def _statement(reply: Reply, grammar: Grammar) -> tuple[str, list[Token]]:
    openers = (reply.chat.encode(word) for word in (" WHERE", " AND"))
    bias = {ids[0]: -_RELUCTANCE for ids in openers if len(ids) == 1}
    try:
        tokens = list(reply.tokens(_QUERY_TOKENS, grammar, bias=bias))
    except GrammarError:
        tokens = []
    if not (text := _text(reply, tokens)).endswith(";"):
        raise FlawError("No query has all that the question names.")
    return text, tokens


def _unmeant(reply: Reply, tokens: Sequence[Token]) -> frozenset[str]:
    ends = [
        len(_text(reply, tokens[:at]))
        for at, token in enumerate(tokens, 1)
        if token.overruled > _PUT_IN_ITS_MOUTH
    ]
    literals = re.finditer(r"'((?:[^']|'')*)'", _text(reply, tokens))
    return frozenset(
        found[1] for found in literals if any(found.start() < end <= found.end() for end in ends)
    )


def _text(reply: Reply, tokens: Sequence[Token]) -> str:
    return reply.chat.decode([token.id for token in tokens])
