"""A FAQ in any format: each question becomes a term, and its answer goes under it."""

import re
from collections.abc import Iterable, Iterator

from ragctl.contract.blocks import METADATA, Block, Kind

_LABEL = r"(?:Q|Question) ?\d{0,3}(?:[:：)]|\.(?=.*\?))\s*"
_LABELLED = re.compile(rf"{_LABEL}(?=\S)")
_ANSWER_LABEL = re.compile(r"(?:\n|(?<=\?) )(?=(?:A|Answer) ?\d{0,3}[:：.)]\s)")
_LABELLED_LINE = re.compile(rf"\n(?={_LABEL})")
# One sentence that is no quotation, alone or on a line of its own above the answer.
_BARE = re.compile(r"(?:[\d.]+\)? )?[^\W\d_a-z](?:(?![.!?] )[^\n]){5,160}[?？](?:$|\n(?![a-z]))")
_MAX_QUESTION_CHARS = 500
_MAX_ANSWER_BLOCKS = 30


def with_questions(blocks: Iterable[Block]) -> Iterator[Block]:
    held: list[Block] = []  # a question, and what has followed it
    in_faq = False
    for block, asks in (piece for whole in blocks for piece in _split(whole)):
        if held and (asks or _ends_answer(block, held[0]) or len(held) > _MAX_ANSWER_BLOCKS):
            in_faq = in_faq or (asks and len(held) > 1)
            yield from _answered(held, in_faq)
            held = []
        if asks or held:
            held.append(block)
        else:
            yield block
    yield from _answered(held, in_faq)


def _ends_answer(block: Block, question: Block) -> bool:
    return block.kind in (Kind.HEADING, *METADATA) or block.depth < question.depth


def _answered(held: list[Block], in_faq: bool) -> Iterator[Block]:
    if len(held) < 2:
        yield from held
        return
    question, *rest = held
    label = _LABELLED.match(question.text)
    size = len(rest)
    if not (in_faq or label):  # a question that the author asks in passing covers one paragraph
        size = next((at for at in range(1, size) if rest[at].kind in (Kind.PROSE, Kind.TERM)), size)
    title = " ".join(question.text[label.end() if label else 0 :].split())
    yield question._replace(kind=Kind.TERM, title=title)
    yield from (block._replace(depth=block.depth + 1) for block in rest[:size])
    yield from rest[size:]


def _split(block: Block) -> Iterator[tuple[Block, bool]]:
    """Cuts the questions out of a paragraph that holds their answers too, and says which they are."""
    if block.kind is not Kind.PROSE or not (_LABELLED.match(block.text) or _BARE.match(block.text)):
        yield block, False
        return
    line = block.lines[0] if block.lines else 0
    for pair in _LABELLED_LINE.split(block.text):
        end = _end_of_question(pair)
        for text, asks in ((pair[:end], True), (pair[end:], False)):
            first = line + text.startswith("\n")
            line += text.count("\n")
            if text.strip():
                lines = block.lines and (min(first, block.lines[1]), min(line, block.lines[1]))
                yield block._replace(text=text.strip(), lines=lines), asks
        line += 1


def _end_of_question(pair: str) -> int:
    if answer := _ANSWER_LABEL.search(pair, 0, _MAX_QUESTION_CHARS):
        return answer.start()
    if (mark := pair.find("?\n", 0, _MAX_QUESTION_CHARS)) >= 0 or (mark := pair.find("？\n")) >= 0:
        return mark + 1
    return len(pair) if len(pair) <= _MAX_QUESTION_CHARS else 0
