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
from ragctl.answer.tables.terms import Terms
from ragctl.answer.tables.writing import Written, query_odds, written
from ragctl.contract.events import Interim, Stream
from ragctl.contract.passages import Passage
from ragctl.contract.results import Route

_MOST_TABLES = 3
_MOST_WORDS = 60
_WORTH_A_QUERY = (
    -3.0
)  # log-odds. Below it are rules and explanations, and above it some look-ups that fail cheaply.
_OVER_ROWS = re.compile(r"(?i)\b(?:count|sum|avg|median|max|min)\(|\border by\b")
_MAY_BE_OF_MANY_ROWS = re.compile(
    r"(?i)\b(?:how many|number of|count|total|sum|average|median|altogether|combined|most|(?<!at )least|top|list"
    r"|(?!interest|request|guest)[a-z]{3,}est|(?:which|what) \w+[^su\W]s)\b"
)


class TableRoute:
    def __init__(self, inquiry: Inquiry, question: str, candidates: Sequence[Candidate]) -> None:
        self._inquiry = inquiry
        self._question = question
        self._candidates = candidates
        self._loaded: dict[object, Sheet | None] = {}

    @cached_property
    def _rows(self) -> list[Candidate]:
        """The likeliest row of each table that the search found."""
        best: dict[object, Candidate] = {}
        for candidate in self._candidates if len(self._question.split()) <= _MOST_WORDS else ():
            if candidate.passage.chunk.record:
                best.setdefault(identity(candidate.passage), candidate)
        return list(best.values())[:_MOST_TABLES]

    @property
    def forbids_quoting(self) -> bool:
        """The quick route would quote one row, and one row does not answer a question about many."""
        if not (self._rows and self._rows[0] is self._candidates[0]):
            return False
        row = self._rows[0].passage
        names = {word for name in table_of(row).columns if " " in name for word in name.lower().split()}
        asking = (
            found for found in _MAY_BE_OF_MANY_ROWS.findall(self._question) if found.lower() not in names
        )
        return any(asking) and self._inquiry.tools.documents.tables.size(row) > 1

    def unread(self) -> Decision:
        name = file_name(self._rows[0].passage)
        reason = f"This takes a query over {name}, which only the generator can write."
        return Decision(self._candidates, reason=reason, route=Route.TABLE)

    def plain(self) -> Decision | None:
        asked = set(folded(self._question))
        drafts: list[tuple[Sheet, Draft]] = []
        for row in self._rows:
            if asked & OPERATIONS.keys() or asked.intersection(
                folded(" ".join(table_of(row.passage).columns))
            ):
                try:
                    if (sheet := self._sheet(row.passage)) and (sql := plain_query(self._question, sheet)):
                        drafts.append(
                            (sheet, self._drafted(Terms(self._question, [sheet]), Written(sql, {"plain": 1})))
                        )
                except (UnclearError, WithheldError) as flaw:
                    if row is self._rows[0] and asked & OPERATIONS.keys():
                        return self._declined(flaw)
                except FlawError:
                    continue
        named = max((len(asked & title_words([sheet])) for sheet, _ in drafts), default=0)
        drafts = [(sheet, draft) for sheet, draft in drafts if len(asked & title_words([sheet])) == named]
        if len({draft.claims[0].text for _, draft in drafts}) > 1 and asked & OPERATIONS.keys():
            names = " and ".join(
                sheet.name + f" ({sheet.titles[-1]})" * bool(sheet.titles[1:]) for sheet, _ in drafts
            )
            return self._declined(UnclearError(f"{names} each give a figure. Name the one that is meant."))
        return (
            self._decided(drafts[0][1]) if len({draft.claims[0].text for _, draft in drafts}) == 1 else None
        )

    def generated(self) -> Stream[Decision | None]:
        """None leaves the question to reading, which is no way to count: so a failed count is declined."""
        inquiry, query = self._inquiry, None
        try:
            if not (chosen := self._likeliest()):
                return None
            row, first = chosen
            with inquiry.timeline.stage("plan"):
                odds = query_odds(self._question, row.passage, inquiry.generator)
            if odds < _WORTH_A_QUERY:
                return None
            yield Interim(f"Writing a query over {first.name}.")
            with inquiry.timeline.stage("table"):
                terms = Terms(self._question, linked_to(first, inquiry.tools.documents.tables))
            query = written(terms, inquiry.generator)
            decision = self._decided(self._drafted(terms, query))
        except FlawError as flaw:
            decision = self._declined(flaw)
        is_of_many_rows = bool(_OVER_ROWS.search(query.sql)) and odds > 0 if query else self.forbids_quoting
        is_sure = decision.accepted(inquiry.threshold(Route.TABLE))
        return decision if is_sure or (is_of_many_rows and self._rows[0] is self._candidates[0]) else None

    def _likeliest(self) -> tuple[Candidate, Sheet] | None:
        """Of the tables that were found early or are named, the one that has most of the question's words."""
        asked = set(folded(self._question)) - FILLER
        found = []
        for row in self._rows:
            is_named = set(folded(file_name(row.passage).rpartition(".")[0])) <= asked
            if (is_named or row in self._candidates[:_MOST_TABLES]) and (sheet := self._sheet(row.passage)):
                terms = Terms(self._question, [sheet])
                known = terms.names.union(terms.words[at] for words in terms.conditions for at in words)
                found += [(len(asked & known) + len(asked.intersection(folded(sheet.key))), row, sheet)] * (
                    len(sheet) > 1
                )
        return max(found, key=lambda each: each[0])[1:] if found else None

    def _sheet(self, row: Passage) -> Sheet | None:
        if identity(row) not in self._loaded:
            with self._inquiry.timeline.stage("table"):
                sheet = load(self._inquiry.tools.documents.tables, row, ())
                self._loaded[identity(row)] = sheet and turned_for(self._question, sheet)
        return self._loaded[identity(row)]

    def _drafted(self, terms: Terms, query: Written) -> Draft:
        from ragctl.answer.tables.drafting import drafted  # the SQL parser takes a tenth of a second to load

        with self._inquiry.timeline.stage("table"):
            return drafted(terms, query, self._inquiry.tools.documents.tables)

    def _decided(self, draft: Draft) -> Decision:
        confidence = draft.confidence(self._inquiry.tools.reading_calibration)
        return Decision(self._candidates, confidence, draft, route=Route.TABLE)

    def _declined(self, flaw: FlawError) -> Decision:
        reason = self._inquiry.tools.guard.redact(str(flaw))
        return Decision(self._candidates, reason=reason, decline=flaw.decline, route=Route.TABLE)
