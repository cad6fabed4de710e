"""Whether a query has every condition of its question. What can be compared exactly must be there."""

import re

from sqlglot import exp

from ragctl.answer.check import exact
from ragctl.answer.question import is_foreign
from ragctl.answer.tables.flaws import AbsentError, FlawError, NamelessError, UnclearError
from ragctl.answer.tables.mentions import FILLER
from ragctl.answer.tables.query import Node, Query, conditions_of
from ragctl.answer.tables.sheet import folded
from ragctl.answer.tables.terms import SPEAKS_OF_NOW, SUPERLATIVE, Terms
from ragctl.contract.blocks import Holds
from ragctl.text.dates import MONTHS, month_named

_NEGATIVE = (exp.Not, exp.NEQ, exp.Is, exp.LT, exp.LTE, exp.GT, exp.GTE)
_SAYS_NO = re.compile(r"(?i)^(?:0|n|false|un\w+|in\w+|non\w*)$|\bnot?\b")


def require_covered(terms: Terms, query: Query) -> None:
    _require_values(terms, _written(query))
    _require_units(terms.question, query)
    _require_negation(terms, query)
    if "or" in terms.words and not query.tables(query.tree):
        raise FlawError("The question asks for a choice, and the query gives a difference.")
    _require_news(terms, query)
    _require_more_than_a_code(terms, query)
    _require_names(terms.question, loose_words(terms, query))


def loose_words(terms: Terms, query: Query) -> list[str]:
    """Those of the question that nothing in the query or in the tables' names stands for."""
    written, is_ranked = _written(query), query.tree.find(exp.Order, exp.Max, exp.Min)
    words = (
        word for word in terms.words if word.isalpha() and not (is_ranked and SUPERLATIVE.fullmatch(word))
    )
    return [word for word in words if not (word in written or terms.is_idle(word) or month_named(word))]


def is_unasked(terms: Terms, query: Query, condition: Node) -> bool:
    """Whether the question has neither its value nor its column. The grammar always allows 0, 1 and a few cells."""
    if inner := condition.find(exp.Select):
        tests = conditions_of(inner)
        return (
            bool(tests)
            and not inner.find(exp.AggFunc)
            and all(is_unasked(terms, query, each) for each in tests)
        )
    said = [text for node in condition.find_all(exp.In) for text in node.meta.get("said", ())]
    values = said or [literal.name for literal in condition.find_all(exp.Literal)]
    is_free = bool(said) or set(values) <= {"0", "1"}
    return (
        is_free
        and not set(folded(" ".join(values))) & {*terms.words, *terms.numbers} - FILLER
        and not any(mention.text in said for mention in terms.mentions)
        and not any(terms.speaks_of(column) for _, column in query.sources(condition))
        and not (terms.is_negated or is_foreign(terms.question))
    )


def is_unranked(terms: Terms, query: Query) -> bool:
    """Whether the question has a superlative, and the query ranks nothing."""
    words = (
        set(folded(re.sub(r"(?i)\bat (?:least|most)\b", "", terms.question))) - terms.names - _written(query)
    )
    ranks = query.tree.find(exp.Order, exp.LTE, exp.Max, exp.Min)
    return any(map(SUPERLATIVE.fullmatch, words)) and not (ranks or SPEAKS_OF_NOW.search(terms.question))


def _written(query: Query) -> set[str]:
    words = folded(
        " ".join([*query.literals, *(literal.name for literal in query.tree.find_all(exp.Literal))])
    )
    return {*words, *(word.lstrip("0") for word in words)}


def _require_values(terms: Terms, written: set[str]) -> None:
    """Each cell, number and month that the question names must be whole words of the query's literals."""
    named = [" ".join(terms.words[words.start : words.stop]) for words in terms.conditions]
    wanted = {text: text for text in (*named, *terms.own_numbers, *terms.days, *terms.clocks)}
    wanted |= {
        MONTHS[month - 1]: str(month)
        for month in terms.months
        if MONTHS[month - 1].lower()[:3] not in {word[:3] for word in written}
    }
    for said, text in wanted.items():
        if not all(word in written or terms.is_idle(word) for word in folded(text)):
            raise FlawError(f'The query leaves out "{said}".')


def _require_news(terms: Terms, query: Query) -> None:
    given = {(m.column, m.text) for m in terms.mentions if 2 * len(m.words) > len(folded(m.text))}
    fixed = {
        source
        for condition in conditions_of(query.tree)
        if isinstance(condition, exp.EQ | exp.In) and not condition.find(exp.Select)
        if (source := query.source(condition.this))
        and len(literals := list(condition.find_all(exp.Literal))) == 1
        and (source.column, literals[0].name) in given
    }
    if all(query.source(output) in fixed for output in query.tree.expressions):
        raise FlawError("The query only gives back what the question names.")


def _require_more_than_a_code(terms: Terms, query: Query) -> None:
    """Where the table that has the names is missing, the generator gives the key to it."""
    shown = [source and source.column for source in map(query.source, query.tree.expressions)]
    codes = [c for c in shown if c and c.holds is Holds.CODE and not set(c.words) <= set(terms.words)]
    if "name" in terms.words[1:] and codes == shown:
        raise NamelessError(f"The table has the {codes[0].name}, and no name to go with it.")


def _require_units(question: str, query: Query) -> None:
    for comparison in query.tree.find_all(exp.GT, exp.GTE, exp.LT, exp.LTE, exp.EQ, exp.Between):
        source, literal = query.source(comparison.this), comparison.args.get("low") or comparison.expression
        if source and isinstance(literal, exp.Literal) and (column := source.column).is_measure:
            unit = column.type.unit or "".join(re.findall(r"[$€£¥]|(?<=\()\w+(?=\))", column.name)[:1])
            if exact.has_other_units(question, f"{literal.name} {unit}"):
                raise UnclearError(f"{column.name} is in {unit}, and units are not converted.")


def _require_negation(terms: Terms, query: Query) -> None:
    says_no = query.tree.find(*_NEGATIVE) or any(map(_SAYS_NO.search, query.literals))
    if terms.is_negated and not says_no:
        raise FlawError("The query leaves out the question's negation.")


def _require_names(question: str, loose: list[str]) -> None:
    if not (question.isupper() or question.istitle() or is_foreign(question)):  # there any noun has a capital
        for name in re.findall(r"(?<=[\w,] )[A-Z][a-z][\w-]*", question):
            if set(folded(name)) <= set(loose):
                raise AbsentError(f'No cell or column stands for "{name}".')
