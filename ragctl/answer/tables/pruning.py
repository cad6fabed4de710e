"""Takes out of a query what the generator put in by habit, and the question gives no ground for."""

from collections.abc import Collection

from sqlglot import exp

from ragctl.answer.tables.conditions import is_unasked, loose_words
from ragctl.answer.tables.query import Node, Query, conditions_of, ranking, set_conditions
from ragctl.answer.tables.sheet import folded
from ragctl.answer.tables.terms import Terms
from ragctl.contract.blocks import Holds


def drop_unmeant(terms: Terms, query: Query, unmeant: Collection[str]) -> None:
    """It wanted a value that neither the question nor the samples have, and settled for a word of the question."""
    named = {text for mention in terms.mentions for text in (mention.text, *folded(mention.text))}

    def is_unmeant(literal: exp.Literal) -> bool:
        return (
            literal.name in unmeant
            and not named & {literal.name, *folded(literal.name)}
            and not literal.name[:1].isdigit()
        )

    set_conditions(
        query.tree,
        [c for c in conditions_of(query.tree) if not any(map(is_unmeant, c.find_all(exp.Literal)))],
    )


def prune(terms: Terms, query: Query) -> None:
    for count in list(query.tree.find_all(exp.Count)):
        # It reaches for COUNT(DISTINCT) of the first column, though two calls may be on one day.
        for _, column in query.sources(count):
            if column.holds not in (Holds.TEXT, Holds.CODE) and not terms.speaks_of(column):
                count.set("this", exp.Star())
    for equality in list(query.tree.find_all(exp.EQ)):
        source, inner = query.source(equality.this), equality.expression
        if source and source.column.holds is Holds.TEXT and isinstance(inner, exp.Subquery):
            equality.replace(exp.In(this=equality.this, query=inner))
    # A word that nothing else stands for may be what an unasked condition means: "owe" for Paid is no.
    may_be_implied = bool(loose_words(terms, query))
    kept = [
        condition
        for condition in conditions_of(query.tree)
        if not _is_idle(query, condition) and (may_be_implied or not is_unasked(terms, query, condition))
    ]
    set_conditions(query.tree, kept)


def _is_idle(query: Query, condition: Node) -> bool:
    """It says that a value is among all values, or that the top three are the top one."""
    source, inner, ranked = query.source(condition.this), condition.find(exp.Select), ranking(query.tree)
    if not (source and isinstance(condition, exp.In | exp.EQ)):
        return False
    if not inner:
        return isinstance(condition, exp.In) and len(condition.expressions) >= len(source.column.counts) > 1
    if any(not each.find(exp.Is) for each in conditions_of(inner)):
        return False
    (shown,) = inner.expressions
    if isinstance(shown, exp.Max | exp.Min):
        return bool(ranked and shown.this == condition.this == ranked.this)
    other = query.source(shown)
    return bool(other and shown.name == source.column.key and (other == source or other.column.is_unique))
