"""Takes out of a query what the generator put in by habit, and the question gives no ground for."""

from collections.abc import Collection

from sqlglot import exp

from ragctl.answer.tables.conditions import is_unasked, loose_words
from ragctl.answer.tables.mentions import FILLER, cells_meant
from ragctl.answer.tables.query import Node, Query, aggregates, conditions_of, ranking, set_conditions
from ragctl.answer.tables.sheet import folded
from ragctl.answer.tables.terms import Terms
from ragctl.contract.blocks import Holds


def drop_unmeant(terms: Terms, query: Query, unmeant: Collection[str]) -> bool:
    """It made a value up, and its grammar turned that into a word of the question. Whether there was such."""
    named = {word for mention in terms.mentions for word in folded(mention.text)}

    def is_unmeant(condition: Node) -> bool:
        texts = [literal.name for literal in condition.find_all(exp.Literal)]
        is_a_word = all(text.strip("%").isalpha() and not named.intersection(folded(text)) for text in texts)
        return is_a_word and any(text in unmeant for text in texts) and not condition.find(exp.Select)

    conditions = conditions_of(query.tree)
    set_conditions(query.tree, kept := [condition for condition in conditions if not is_unmeant(condition)])
    return len(kept) < len(conditions)


def prune(terms: Terms, query: Query, *, is_inventive: bool) -> None:
    for count in list(query.tree.find_all(exp.Count)):
        # It reaches for COUNT(DISTINCT) of the first column, though two calls may be on one day.
        for _, column in query.sources(count):
            if column.holds not in (Holds.TEXT, Holds.CODE) and not terms.speaks_of(column):
                count.set("this", exp.Star())
    for equality in list(query.tree.find_all(exp.EQ)):
        source, inner = query.source(equality.this), equality.expression
        if source and source.column.holds is Holds.TEXT and isinstance(inner, exp.Subquery):
            equality.replace(exp.In(this=equality.this, query=inner))
    if aggregates(query.tree):
        _widen_to_what_was_named(terms, query)
    # A word that nothing else stands for may be what an unasked condition means: "owe" for Paid is no.
    may_be_implied = bool(loose_words(terms, query)) and not is_inventive
    kept = [
        condition
        for condition in conditions_of(query.tree)
        if not _is_idle(query, condition) and (may_be_implied or not is_unasked(terms, query, condition))
    ]
    set_conditions(query.tree, kept)


def _widen_to_what_was_named(terms: Terms, query: Query) -> None:
    """Asked for all seal kits, it may copy just the first of the samples that have those words."""
    asked = set(terms.words) - FILLER - terms.titles
    for among in query.tree.find_all(exp.In):
        texts = [literal.name for literal in among.expressions if literal.is_string]
        named = [asked.intersection(folded(text)) for text in texts]
        if texts and all(
            words and words < set(folded(text)) - FILLER for words, text in zip(named, texts, strict=True)
        ):
            column = query.sources(among)[0].column
            alike = (cell for words in named for cell in cells_meant(" ".join(words), column, within=True)[0])
            among.set("expressions", list(map(exp.Literal.string, dict.fromkeys([*texts, *alike]))))
            among.meta["said"] = [" ".join(word for word in folded(texts[0]) if word in named[0])]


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
        is_that_way = ranked and bool(ranked.args.get("desc")) == isinstance(shown, exp.Max)
        return bool(ranked and is_that_way and shown.this == condition.this == ranked.this)
    other = query.source(shown)
    return bool(other and shown.name == source.column.key and (other == source or other.column.is_unique))
