"""One question being read against one table: what it asks about, what it measures, and the doubts that arise."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ragctl.answer.tables import columns as roles
from ragctl.answer.tables.terms import Term, Terms, UnplacedError, use
from ragctl.answer.tables.vocabulary import (
    GRAMMAR,
    NEUTRAL,
    ROW_NOUNS,
    SUPERLATIVES,
    Degree,
    lemma,
    lemmas,
)
from ragctl.contract.tables import Column, Filter, Holds, Measure, Operation, Plan, Sheet

_OPENS = (
    "how many|(?:number|count|percentage|percent|share|proportion) of|which|what|who|list|name|show|count"
)
_BEFORE_THE_SUBJECT = (
    "is|are|was|were|the|of|all|a|an|our|me|these|only|different|distinct|unique|total|other|one|more|fewer|"
    f"first|last|next|previous|second|third|N|(?:most|least) [a-z]+|{SUPERLATIVES}|name of|number of"
)


class Condition(NamedTuple):
    filters: tuple[Filter, ...]
    said: str  # "Type is Laptop"
    is_exact: bool = False  # it names whole cells
    is_choice: bool = False
    is_band: bool = False

    @property
    def column(self) -> Column:
        return self.filters[0].column


@dataclass
class Reading:
    sheet: Sheet
    terms: Terms
    is_named: bool  # the question opened with the table's title
    conditions: list[Condition] = field(default_factory=list)
    doubts: Counter[str] = field(default_factory=Counter)

    @property
    def columns(self) -> Sequence[Column]:
        return self.sheet.columns

    @property
    def filters(self) -> tuple[Filter, ...]:
        return tuple(test for condition in self.conditions for test in condition.filters)

    @property
    def choice(self) -> Column | None:
        """The column of which the question names two values, as in "Leeds or York"."""
        return next((condition.column for condition in self.conditions if condition.is_choice), None)

    def matching(self) -> list[int]:
        """The rows that meet the conditions so far."""
        return [row for result in self.sheet.run(Plan(Operation.COUNT, self.filters)) for row in result.rows]

    def is_filtered(self, column: Column) -> bool:
        return any(condition.column is column for condition in self.conditions)

    @cached_property
    def order(self) -> Column:
        return roles.in_order(len(self.columns[0].texts))

    @cached_property
    def subject(self) -> Term | None:
        """The noun that is asked about: "vans" in "How many Ford vans were sold?"."""
        terms = self.terms
        openers = [*terms.matches("how many"), *terms.matches(_OPENS)]
        opener = openers[0] if openers else []
        if (opener and opener[0].mark == "who" and not terms.after(opener[0], "is|are|was|were")) or (
            not opener and terms.find("when|where|whose|how")
        ):
            return None
        rest = Terms(terms[terms.index(opener[-1]) + 1 :] if opener else terms)
        skipped = next(rest.matches(f"^(?:{_BEFORE_THE_SUBJECT})(?: (?:{_BEFORE_THE_SUBJECT}))*"), [])
        run: list[Term] = []
        for term in rest[len(skipped) :]:
            if term.mark in GRAMMAR or (run and self._is_a_verb(term)):
                break
            run.append(term)
        plural = (term for term in run if term.is_plural)
        return next(plural, None) or next((t for t in run if t.mark not in "VND"), run[-1] if run else None)

    def named(self, near: Term | None, *holds: Holds) -> tuple[Term, Column] | None:
        """The column of such a kind that the question names nearest to a term, and has not yet used."""
        for term in self.terms.nearest(near, "C") if near else self.terms.unused("C"):
            if not term.used and (column := self.column_of(term, *holds)):
                return term, column
        return None

    def column_of(self, term: Term | None, *holds: Holds) -> Column | None:
        """A term that is one column's whole name is no other's."""
        if term is None or term.mark != "C":
            return None
        likely = term.columns[:1] if term.exact else term.columns
        return next((column for column in likely if column.holds in holds), None)

    def ranked_by(self, degree: Degree, among: Sequence[Column] = ()) -> tuple[Column, bool] | None:
        """The column that an adjective is about, and whether the adjective means high in it."""
        for concept in degree.concepts:
            name, columns = concept.lstrip("-"), among or self.columns
            if name == "date":
                found = roles.holding(Holds.DATE, columns)
                if len(degree.concepts) > 1 and not among:  # a warranty's end does not say what is oldest
                    found = [column for column in found if not roles.looks_ahead(column)]
            elif name == "money":
                found = [column for column in roles.figures(columns) if roles.is_money(column)]
                if "size" in degree.concepts and not any(map(roles.is_additive, found)):
                    found = roles.quantities(columns) or found  # a big sale has many litres, not dear ones
            else:
                found = roles.about(name, roles.holding(Holds.NUMBER, columns))
                if name == "time" and not among:
                    found = [column for column in found if not roles.recurs(column)]
            if found:
                self.doubts["ambiguous"] += len(found) > 1
                return found[0], degree.high != concept.startswith("-")
        return None

    def measure(self, near: Term | None, *, adding: bool = False) -> Measure | None:
        """What is added or ranked: the column that is named, or else the one that the table is about."""
        found = self.named(near, Holds.NUMBER)
        if not found:
            return self._unnamed_measure(adding=adding)
        term, column = found
        # "The budget spent" has a title's word and a column's, and "the total amount of hours" a vague one.
        other = self._named_apart_from(term) if term.titles or not term.exact else None
        if other and (other[0].exact or (term.titles and not other[0].titles)):
            use(term)
            term, column = other
        use(term, *(t for t in self.terms.unused("C") if column in t.columns and not t.exact))
        self.doubts["synonym"] += term.is_synonym
        also = self.terms.after(term, "(?:(?:and|plus) )?C(?: (?:(?:and|plus) )?C)*") if adding else []
        more = [c for other in also if (c := self.column_of(other, Holds.NUMBER)) and c is not column]
        if more and any(other.mark in ("and", "plus") for other in also):
            use(*also)
            return Measure((column, *dict.fromkeys(more)))
        return self._worth(column) if adding and not term.exact else Measure((column,))

    def _is_a_verb(self, term: Term) -> bool:
        """After a noun: "vans *sold*", "site *gets* the most"."""
        leads_on = term.mark.islower() and (
            term.lemma in NEUTRAL - ROW_NOUNS or self.terms.after(term, "the|an?")
        )
        return bool(leads_on or re.fullmatch(r"[a-z]+ed", term.text))

    def _unnamed_measure(self, *, adding: bool) -> Measure | None:
        figures = roles.figures(self.columns)
        asked = {lemma(term.mark) for term in self.terms}
        spelled = [c for c in figures if (name := {*roles.name_lemmas(c)}) and name <= asked]
        if spelled := spelled or [column for column in figures if lemma("total") in lemmas(column.name)]:
            return Measure((spelled[0],))
        if len(periods := roles.periods(self.columns)) > 1:
            return Measure(tuple(periods))
        money = [column for column in figures if roles.is_money(column)]
        likely = [column for column in money if roles.is_additive(column)] or money or figures
        if len(likely) != 1 or roles.holding(Holds.WITHHELD, self.columns):
            return None
        self.doubts["guessed"] += not (likely[0] in money and any(term.titles for term in self.terms))
        return self._worth(likely[0]) if adding else Measure((likely[0],))

    def _worth(self, column: Column) -> Measure:
        """A price is for one, so a total takes the quantity too."""
        figures = roles.figures(self.columns)
        quantities = roles.quantities(figures)
        if not quantities or roles.is_additive(column) or not roles.about("price", [column]):
            return Measure((column,))
        use(*(term for term in self.terms.unused("C") if quantities[0] in term.columns))
        totals = [c for c in figures if roles.is_money(c) and roles.is_additive(c)]
        return Measure((totals[0],)) if totals else Measure((quantities[0], column), "*")

    def require(self, measure: Measure | None, *asking: Term) -> Measure:
        if measure is None:
            raise UnplacedError(*asking, why="it does not say which column is meant")
        return measure

    def _named_apart_from(self, term: Term) -> tuple[Term, Column] | None:
        others = ((other, self.column_of(other, Holds.NUMBER)) for other in self.terms.unused("C"))
        return next(((other, c) for other, c in others if c and c not in term.columns[:1]), None)
