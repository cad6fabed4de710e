"""Whether a table answers a question: at once where its words are plain, and otherwise by the generator's query."""

import re
from collections.abc import Sequence
from functools import cached_property

from ragctl.answer.decision import Decision, Draft
from ragctl.answer.evidence.gather import Candidate
from ragctl.answer.evidence.versions import file_name
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.tables.flaws import FlawError, UnclearError, WithheldError
from ragctl.answer.tables.links import identity, linked_to
from ragctl.answer.tables.loading import load, table_of
from ragctl.answer.tables.mentions import FILLER, title_words
from ragctl.answer.tables.periods import turned_for
from ragctl.answer.tables.plain import OPERATIONS, plain_query
from ragctl.answer.tables.sheet import Sheet, folded
from ragctl.answer.tables.terms import SUPERLATIVE, Terms
from ragctl.answer.tables.writing import Written, query_odds, written
from ragctl.contract.events import Interim, Stream
from ragctl.contract.passages import Passage
from ragctl.contract.results import Route
from ragctl.contract.tables import Tables

_MOST_TABLES = 3
_MOST_WORDS = 60
# In log-odds. Under it are rules and explanations; just over it, look-ups that reading can still take over.
_WORTH_A_QUERY = -3.0
_OVER_ROWS = re.compile(r"(?i)\b(?:count|sum|avg|median|max|min)\(|\border by\b")
_OF_MANY_ROWS = re.compile(
    r"\b(?:how many|number of|count|total|sum|average|median|altogether|combined|list|(?:which|what) \w+[^su\W]s"
    rf"|(?<!at )(?:{SUPERLATIVE.pattern}))\b"
)
_OF_A_SUM = frozenset({"total", "sum", "average"})
_KEY = re.compile(r"(?:^|[,{])([^,{:\n]*):", re.MULTILINE)


class TableRoute:
    def __init__(self, inquiry: Inquiry, question: str, candidates: Sequence[Candidate]) -> None:
        self._inquiry = inquiry
        self._question = question
        self._candidates = candidates
        self._loaded: dict[object, Sheet | None] = {}

    @property
    def _tables(self) -> Tables:
        return self._inquiry.tools.documents.tables

    @cached_property
    def _rows(self) -> list[Candidate]:
        """The likeliest row of each table that the search found."""
        best: dict[object, Candidate] = {}
        for candidate in self._candidates if len(self._question.split()) <= _MOST_WORDS else ():
            if candidate.passage.chunk.record:
                best.setdefault(identity(candidate.passage), candidate)
        return list(best.values())[:_MOST_TABLES]

    def instead_of_a_quote(self) -> Decision | None:
        """The quick route would quote one row, and one row does not answer a question about many."""
        if not self._candidates:
            return None
        best, question = self._candidates[0].passage, self._question.lower()
        if best.chunk.record:
            names = {word for name in table_of(best).columns if " " in name for word in name.lower().split()}
            is_of_many = bool(set(_OF_MANY_ROWS.findall(question)) - names) and self._tables.size(best) > 1
            reason = f"This takes a query over {file_name(best)}, which only the generator can write."
        else:
            is_data = best.path.lower().endswith((".json", ".yaml", ".yml"))
            keys = folded(" ".join(_KEY.findall(best.chunk.text)))
            is_of_many = is_data and bool(_OF_A_SUM.intersection(folded(question)) - set(keys))
            reason = (
                f"{file_name(best)} has no table to compute over: no list of records in valid JSON or YAML."
            )
        return Decision(self._candidates, reason=reason, route=Route.TABLE) if is_of_many else None

    def plain(self) -> Decision | None:
        asked = set(folded(self._question))
        computes = bool(asked & OPERATIONS.keys())
        drafts: dict[Sheet, Draft] = {}
        for row in self._rows:
            names_a_column = asked.intersection(folded(" ".join(table_of(row.passage).columns)))
            try:
                if computes or (names_a_column and self._is_early(row)):
                    drafts |= self._plainly(row.passage)
            except FlawError as flaw:
                if computes and row is self._rows[0] and isinstance(flaw, UnclearError | WithheldError):
                    return self._declined(flaw)
        # Beside a table, a sheet of one column is a note about it.
        with_tables = {sheet.found.path for sheet in drafts if sheet.columns[1:]}
        tables = (sheet for sheet in drafts if sheet.columns[1:] or sheet.found.path not in with_tables)
        named = {sheet: len(asked & title_words([sheet])) for sheet in tables}
        meant = {
            draft.claims[0].text: sheet
            for sheet, draft in drafts.items()
            if named.get(sheet) == max(named.values())
        }
        if len(meant) > 1 and computes:
            names = " and ".join(s.name + f" ({s.titles[-1]})" * bool(s.titles[1:]) for s in meant.values())
            return self._declined(UnclearError(f"{names} each give a figure. Name the one that is meant."))
        return self._decided(drafts[meant.popitem()[1]]) if len(meant) == 1 else None

    def generated(self) -> Stream[Decision | None]:
        """None leaves the question to reading, which is no way to count: so a failed count is declined."""
        inquiry, query = self._inquiry, None
        try:
            if not (first := self._likeliest()):
                return None
            with inquiry.timeline.stage("plan"):
                odds = query_odds(self._question, first.found, inquiry.generator)
            if odds < _WORTH_A_QUERY:
                return None
            yield Interim(f"Writing a query over {first.name}.")
            with inquiry.timeline.stage("table"):
                terms = Terms(self._question, linked_to(first, self._tables))
            query = written(terms, inquiry.generator)
            decision = self._decided(self._drafted(terms, query))
            is_settled = bool(decision.accepted(inquiry.threshold(Route.TABLE)))
        except FlawError as flaw:
            decision, is_settled = self._declined(flaw), flaw.is_final
        is_of_many_rows = _OVER_ROWS.search(query.sql) and odds > 0 if query else self.instead_of_a_quote()
        return decision if is_settled or (is_of_many_rows and self._rows[0] is self._candidates[0]) else None

    def _plainly(self, row: Passage) -> dict[Sheet, Draft]:
        if not ((sheet := self._sheet(row)) and (sql := plain_query(self._question, sheet))):
            return {}
        return {sheet: self._drafted(Terms(self._question, [sheet]), Written(sql, {"plain": 1}))}

    def _likeliest(self) -> Sheet | None:
        """Of the tables that were found early or are named, the one that has most of the question's words."""
        asked = set(folded(self._question)) - FILLER

        def is_named(row: Candidate) -> bool:
            return set(folded(file_name(row.passage).rpartition(".")[0])) <= asked

        def words_of(sheet: Sheet) -> int:
            terms = Terms(self._question, [sheet])
            return len(asked & (terms.names | terms.named_cells)) + len(asked.intersection(folded(sheet.key)))

        sheets = (self._sheet(row.passage) for row in self._rows if self._is_early(row) or is_named(row))
        return max((sheet for sheet in sheets if sheet and len(sheet) > 1), key=words_of, default=None)

    def _is_early(self, row: Candidate) -> bool:
        return row in self._candidates[:_MOST_TABLES]

    def _sheet(self, row: Passage) -> Sheet | None:
        if identity(row) not in self._loaded:
            with self._inquiry.timeline.stage("table"):
                sheet = load(self._tables, row, ())
                self._loaded[identity(row)] = sheet and turned_for(self._question, sheet)
        return self._loaded[identity(row)]

    def _drafted(self, terms: Terms, query: Written) -> Draft:
        from ragctl.answer.tables.drafting import drafted  # the SQL parser takes a tenth of a second to load

        with self._inquiry.timeline.stage("table"):
            return drafted(terms, query, self._tables)

    def _decided(self, draft: Draft) -> Decision:
        confidence = draft.confidence(self._inquiry.tools.reading_calibration)
        return Decision(self._candidates, confidence, draft, route=Route.TABLE)

    def _declined(self, flaw: FlawError) -> Decision:
        reason = self._inquiry.tools.guard.redact(str(flaw))
        return Decision(self._candidates, reason=reason, decline=flaw.decline, route=Route.TABLE)
