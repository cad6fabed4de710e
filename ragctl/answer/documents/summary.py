"""A summary in the generator's words, each statement checked against the documents and cited."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ragctl.answer.check.statements import checked
from ragctl.answer.check.support import Checker
from ragctl.answer.decision import Claim, Decision
from ragctl.answer.documents.choosing import CONFIDENCE
from ragctl.answer.documents.digest import Source, digest
from ragctl.answer.evidence import showing
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.generator import ASIDE_TOKENS, Generator
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.plan import ENGLISH, Plan
from ragctl.answer.prefetch.pipeline import sentences
from ragctl.answer.prompts import prompt
from ragctl.contract.events import Stream
from ragctl.contract.library import Document
from ragctl.contract.passages import Passage
from ragctl.contract.requests import SummarizeRequest
from ragctl.contract.results import Route

SUMMARISING = prompt(__package__, "summary.txt")
_IS_STATED = 'Does the text itself state this: "{}"?'

READ_WORDS = 700  # of longer documents, the weightiest sentences are read
_TOKENS_A_WORD = 2


def of_named(inquiry: Inquiry, plan: Plan, documents: Sequence[Document]) -> Stream[Decision | None]:
    words, said = SummarizeRequest.words, list[Claim]()
    texts = [passages for document in documents if (passages := document.read())]
    for claim in written(inquiry.generator, texts, words, inquiry.question, plan.language):
        said.append(claim)
        yield from inquiry.say([claim])
    return replace(Decision.claiming("summary", said, CONFIDENCE, []), route=Route.READ) if said else None


def written(
    generator: Generator,
    texts: Sequence[Sequence[Passage]],
    words: int,
    request: str,
    language: str | None = None,
) -> Iterator[Claim]:
    """As they are written. It is in the documents' own language unless another is named."""
    read = _within_reach(texts, max(READ_WORDS, 2 * words))
    if not read:
        return
    own = showing.language_in([excerpt.passage for excerpt in read[:20]])
    language = language or own
    asked = f"\nRequest: {' '.join(request.split())} Use at most {words} words" + f", in {language}" * bool(
        language
    )
    message = f"{showing.shown(read)}{asked}."
    checker = Checker(
        list(showing.quotable(read).values()),
        (),
        request,
        is_translated=own not in (None, language),
        is_english=language in (None, ENGLISH),
    )
    most = _TOKENS_A_WORD * words
    with generator.replying(
        SUMMARISING, generator.count(message + _IS_STATED) + 2 * most + ASIDE_TOKENS
    ) as reply:
        reply.add(message)
        reply.begin()
        for sentence in sentences(reply.tokens(most), reply.chat.decode):
            claim = checked(sentence.text, checker).claim
            if (
                reply.transcript.was_cut_short
                or (words := words - len(claim.text.split() if claim else "")) < 0
            ):
                return
            if (
                claim
                and claim.sources
                and (claim.quoted or reply.yes_odds(_IS_STATED.format(claim.text)) > 0)
            ):
                yield claim


def _within_reach(texts: Sequence[Sequence[Passage]], words: int) -> list[Excerpt]:
    passages = [passage for text in texts for passage in text]
    if sum(len(passage.body.split()) for passage in passages) <= words:
        return list(map(showing.whole, passages))
    claims = digest([Source.of(text, words) for text in texts], words)
    chosen = (source for claim in claims if claim.quoted for source in claim.sources)
    runs = (list(run) for _, run in groupby(chosen, lambda source: source.passage.key))
    return [Excerpt.of(run[0].passage, (p for each in run for p in each.pieces), named=False) for run in runs]
