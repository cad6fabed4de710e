"""What an answer is checked against: the sentences that were read, the one it points at, and code's calculations."""

from collections.abc import Sequence
from dataclasses import replace

from ragctl.answer.check import exact
from ragctl.answer.check.statements import checked
from ragctl.answer.check.support import Checker, is_echo
from ragctl.answer.evidence import pointing, showing
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.generator import Reply
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.plan import ENGLISH, Plan, Task
from ragctl.answer.read import calculating
from ragctl.answer.read.calculating import Calculation

ROOM = pointing.ROOM + calculating.ROOM


class Grounds:
    def __init__(self, inquiry: Inquiry, reply: Reply, plan: Plan) -> None:
        self.calculations: list[Calculation] = []
        self._inquiry = inquiry
        self._reply = reply
        self._plan = plan
        self._passages = [excerpt.passage for excerpt in inquiry.evidence]
        self._sentences = showing.quotable(inquiry.evidence)

    def checker(self, written: Sequence[str], late: Sequence[Excerpt]) -> Checker:
        """Shared words tell what most statements rest on. Of an echo or a translation, the generator is asked."""
        checker = self._checker([]).knowing(late)
        is_plain = (
            checker.is_english and not checker.is_translated and self._plan.task is not Task.CALCULATION
        )
        if not written or (is_plain and all(_is_traced(text, checker) for text in written)):
            return checker
        with self._inquiry.timeline.stage("point"):
            return self._checker(pointing.pointed_at(self._reply, self._sentences)).knowing(late)

    def calculate(self, written: Sequence[str], checker: Checker) -> Checker | None:
        """Has code do the sums that `written` calls for. None if it comes to other results, and must be redone."""
        is_wanted = self._plan.task is Task.CALCULATION
        if self.calculations or not (is_wanted or _has_stray_number(written, checker)):
            return checker
        cited = [source for text in written for source in checker.support(text).sources]
        # A rule for someone else, cited for its words, would lend the sum its number.
        taken = exact.numbers(" ".join(written)) - exact.numbers(self._inquiry.question)
        drawn_on = [source for source in cited if exact.numbers(source.text) & taken] or cited
        # A sum has few words, so the sentence that gave its amount may be cited for none.
        beside = (s for s in checker.sentences if any(s.passage is source.passage for source in cited))
        lacking = taken - exact.numbers(" ".join(source.text for source in (*checker.quotes, *drawn_on)))
        amounts = [sentence for sentence in beside if exact.numbers(sentence.text) & lacking][:1]
        rule = " ".join(dict.fromkeys(source.text for source in (*amounts, *checker.quotes, *drawn_on)))
        with self._inquiry.timeline.stage("calculate"):
            self.calculations = calculating.of(self._inquiry.question, rule, self._inquiry.generator)
        checker = replace(checker, given=self._given)
        is_at_odds = _has_stray_number(written, checker) or not self.is_used_in(" ".join(written))
        return None if self.calculations and is_at_odds else checker

    def is_used_in(self, answer: str) -> bool:
        """Whether it has the numbers of the last result, and in English its month."""
        is_english = self._plan.language == ENGLISH
        return any(
            exact.numbers(last.result) <= exact.numbers(answer)
            and not (is_english and exact.unknown_months(f"in {last.result}", answer))
            for last in self.calculations[-1:]
        )

    @property
    def _given(self) -> str:
        return "\n".join([self._inquiry.question, *map(str, self.calculations)])

    def _checker(self, quotes: Sequence[Excerpt]) -> Checker:
        quoted, language = [quote.passage for quote in quotes], self._plan.language
        theirs = showing.language_in(quoted) or showing.language_in(self._passages) or ENGLISH
        sentences = list(self._sentences.values())
        return Checker(sentences, quotes, self._given, language != theirs, is_english=language == ENGLISH)


def _is_traced(statement: str, checker: Checker) -> bool:
    sources, fault, _ = checker.support(statement)
    return bool(sources) and not fault and not is_echo(statement, sources, checker.given)


def _has_stray_number(written: Sequence[str], checker: Checker) -> bool:
    checks = (checked(text, checker) for text in written)
    return any(each.fault == "number" and not each.claim for each in checks)
