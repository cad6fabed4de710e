"""What is shown of a reply: a procedure in its source's words, and anything else in the generator's."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile

from ragctl.answer.check.statements import Checked
from ragctl.answer.check.support import is_echo
from ragctl.answer.decision import Claim
from ragctl.answer.evidence.trimming import trimmed
from ragctl.answer.evidence.widening import Evidence, rest_of_lists
from ragctl.answer.generator import Reply
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.plan import Task
from ragctl.answer.question import Question
from ragctl.answer.quick import yes_no
from ragctl.answer.read import stages
from ragctl.answer.read.quoting import Section
from ragctl.answer.read.standing import Read
from ragctl.contract.events import Stream
from ragctl.contract.passages import Passage
from ragctl.text.spans import is_item
from ragctl.text.words import stems

_CUT_SHORT = Claim("(Cut short: the source has more.)", (), gap="\n")


def section_for(inquiry: Inquiry, read: Read, written: Sequence[str]) -> Section | None:
    """For a question that one place answers at some length."""
    if read.plan.task not in (Task.STEPS, Task.EXPLANATION) or len(read.plan.searches) > 1:
        return None
    passages, unread = [excerpt.passage for excerpt in inquiry.evidence], Evidence([], list(read.cut))
    if read.plan.task is Task.STEPS and (steps := _steps_of(written)):
        written, unread = steps, rest_of_lists(read.cut, inquiry.tools.documents)
    section = Section(read.question, " ".join(written), passages, read.hits, unread)
    return None if section.entry.chunk.record else section


def procedure(inquiry: Inquiry, read: Read, section: Section, written: Sequence[str]) -> list[Claim]:
    """Empty if steps were not asked for, or the generator sees none."""
    if read.plan.task is not Task.STEPS or not (section.is_a_mere_step or _steps_of(written)):
        return []
    if section.is_a_mere_step:
        steps, is_whole = stages.outline(section.entry, inquiry.tools.documents)
    else:
        steps = list(section.procedure())
        is_whole = not _runs_on(steps, section.cut)
    return steps if is_whole else [*steps, _CUT_SHORT]


def told(
    inquiry: Inquiry, read: Read, reply: Reply, checks: Iterator[Checked], section: Section | None
) -> Stream[None]:
    """The statements that pass their check, as they are written, and then what the source adds."""
    said, has_a_hole = list[Claim](), False
    for claim, *_ in checks:
        has_a_hole |= not claim and read.plan.task is Task.STEPS
        if claim:
            said.append(claim)
            yield from inquiry.say([claim])
    has_run_out = reply.transcript.was_cut_short
    if has_run_out or has_a_hole or _runs_on(said, read.cut):
        yield from inquiry.say([_CUT_SHORT])
    if section and not (read.is_brief or has_run_out or section.is_a_mere_step):
        yield from inquiry.say(section.rest(said))
    if read.plan.task is Task.WHETHER and not has_run_out:
        yield from inquiry.say(_reason_for(said, read.question))


def _reason_for(said: Sequence[Claim], question: Question) -> Iterator[Claim]:
    """The source's words, where the generator's reason only says the question again."""
    text, sources = " ".join(claim.text for claim in said), [s for claim in said for s in claim.sources]
    is_quoted = any(stems(source.text) <= stems(text) for source in sources)
    room = yes_no.WORDS - len(text.split())
    if sources and is_echo(text, sources, question.text) and not is_quoted and sources[0].words <= room:
        reason = sources[0]
        if yes_no.asks_how_too(question):
            reason = trimmed(question, reason.passage, reason.text, room, fill=True)
        yield Claim(reason.text, (reason,), quoted=True, gap="\n\n")


def _steps_of(written: Sequence[str]) -> list[str]:
    """Less what leads up to them, which echoes the question, and so resembles any passage on the subject."""
    return list(dropwhile(lambda text: not is_item(text.strip()), written))


def _runs_on(said: Sequence[Claim], cut: Sequence[Passage]) -> bool:
    with_items = (claim for claim in said if any(map(is_item, claim.text.split("\n"))))
    listed = {source.passage.key for claim in with_items for source in claim.sources}
    return any(passage.key in listed for passage in cut)
