"""Plans that look rows up or list them, and the columns that are shown of them."""

import re

from ragctl.answer.tables import columns as roles
from ragctl.answer.tables.figures import is_called
from ragctl.answer.tables.query import Form, Query
from ragctl.answer.tables.reading import Condition, Reading
from ragctl.answer.tables.terms import UnplacedError, use
from ragctl.answer.tables.values import place_flags, rows_named
from ragctl.answer.tables.vocabulary import DEGREES
from ragctl.contract.tables import Column, Comparison, Holds, Measure, Operation, Plan

_STEPS = {
    1: "after|following|below|behind|next to|succeeded",
    -1: "before|(?:prior|previous) to|above|preceded",
}
_OF_A_TOTAL = re.compile(r"(?i)total|spen[dt]|worth|value|revenue|sales|income|turnover|cost|amount")


def place_step(reading: Reading) -> int:
    """1 or -1 if the rows after or before a named one are meant, and then that is a condition."""
    terms = reading.terms
    found = (
        (step, terms.find(rf"(?:{way})(?: (?:the|a|C|T|one|that|he|she|they))* V"))
        for step, way in _STEPS.items()
    )
    step, words = next(((step, words) for step, words in found if words), (0, []))
    if not words:
        return 0
    use(words[0], *terms.find("next|previous|immediately|directly|right"))
    named = rows_named(reading, words[-1])
    if _is_newest_first(reading) and words[0].mark not in ("above", "below") and not terms.find("listed"):
        step = -step
    # Other conditions, as in "after Dundee on 15 August", say which row is meant.
    if reading.conditions and len(allowed := reading.matching()) == 1 and allowed[0] in named:
        named, reading.conditions = allowed, []
    reading.doubts["ambiguous"] += len(named) > 1
    test = Comparison(reading.order, ">" if step > 0 else "<", named[-1] if step > 0 else named[0])
    reading.conditions.append(Condition((test,), f"it comes {words[0].text} {words[-1].text}"))
    return step


def rows(reading: Reading, step: int) -> Query:
    subject = reading.subject
    is_plural = bool(subject and subject.is_plural)
    place_flags(reading, counting=False)
    if step and not is_plural:
        return Query(Form.RANKING, Plan(Operation.EACH, (), Measure((reading.order,)), descending=step < 0))
    how_much, named = reading.terms.find("how much"), reading.named(None, Holds.NUMBER)
    noun = reading.terms.after(how_much[-1], "C") if how_much else []
    if noun and (column := reading.column_of(noun[0], Holds.NUMBER)) and len(reading.matching()) == 1:
        use(*how_much, *noun)  # "how much holiday" names its column, and is no price
        return Query(Form.ROWS, Plan(Operation.EACH), shown=(column,))
    if (how_much or (named and _OF_A_TOTAL.search(named[0].text))) and len(reading.matching()) > 1:
        measure = reading.require(reading.measure(None, adding=True), *how_much)
        if _is_a_total(reading, measure):
            reading.doubts["unasked_sum"] += 1
            return Query(Form.FIGURE, Plan(Operation.SUM, measure=measure))
        return Query(Form.ROWS, Plan(Operation.EACH), shown=measure.columns[-1:])
    return Query(
        Form.ROWS,
        Plan(Operation.EACH),
        wants_several=is_plural and bool(reading.terms.find("^(?:which|what|list|show)")),
    )


def columns_shown(reading: Reading, query: Query) -> tuple[Column, ...]:
    """Those that are asked for: by name, by "who", "when" and "where", or by "how heavy"."""
    if query.form not in (Form.ROWS, Form.RANKING) or query.plan.group:
        return ()
    terms, subject = reading.terms, reading.subject
    naming = sorted(terms.unused("C"), key=lambda term: (term is not subject, not term.exact))
    named = [
        term.columns[0]
        for term in naming
        if term is not subject or term.columns[0].holds is not Holds.TEXT or is_called(term.columns[0], term)
        if term.exact or not term.titles or (term is subject and term.columns[0].holds is not Holds.TEXT)
    ]
    reading.doubts["synonym"] += any(term.is_synonym and not term.titles for term in naming)
    by_word = {
        "who|whom|whose": roles.people(reading.columns),
        "when|what (?:year|date|day|month)": roles.holding(Holds.DATE, reading.columns),
        "^where": roles.about("place", reading.columns),
        "how much": list(filter(roles.is_money, roles.figures(reading.columns))),
    }
    for pattern, columns in by_word.items():
        if words := terms.take(pattern):
            free = [column for column in columns if not reading.is_filtered(column)]
            if not (free or named or query.shown or reading.is_named):
                raise UnplacedError(*words)
            fitting = [column for column in (*query.shown, *named) if column in columns]
            named = [*(fitting or free)[:1], *named]
    if words := terms.find(f"how (?:{'|'.join(word for word in DEGREES if DEGREES[word].concepts)})"):
        ranked = reading.ranked_by(DEGREES[words[1].mark])
        named = [*ranked[:1], *named] if ranked and use(*words) else named
    return tuple(dict.fromkeys([*query.shown, *named]))


def _is_a_total(reading: Reading, measure: Measure) -> bool:
    """ "How much are the laptops worth?" is one figure, and "How much is a laptop?" is each one's."""
    if reading.terms.find("(?:a|an|each|one) V"):
        return False
    if measure.operator == "*":
        return any(re.match("(?i)worth|value|spen", term.text) for term in reading.terms)
    return all(map(roles.is_additive, measure.columns))


def _is_newest_first(reading: Reading) -> bool:
    dates = next(filter(roles.has_years, roles.holding(Holds.DATE, reading.columns)), None)
    known = [value for text in dates.texts if (value := dates.values[text])] if dates else []
    return known[:1] > known[-1:] and known == sorted(known, reverse=True)
