"""Which of the generator's sentences are shown. It only rewords a draft, and what it leaves out is quoted."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ragctl.answer.composer import Composer
from ragctl.answer.decision import Draft
from ragctl.answer.evidence.excerpt import Excerpt, Piece, leans_back, term_of
from ragctl.answer.evidence.trimming import share_of
from ragctl.answer.prefetch.sentences import Sentence
from ragctl.answer.verify.exact import figures
from ragctl.answer.verify.support import Verifier
from ragctl.contract.results import Statement
from ragctl.text.identifiers import identifiers_in
from ragctl.text.words import stems

_CONVEYED = 0.8  # of a source sentence's words, the share that a rewording keeps
_SPARE_WORDS = 8  # by how much a fact's rewording may be longer than its source


@dataclass(frozen=True)
class Wording:
    draft: Draft
    bridge: Excerpt | None
    composer: Composer
    verifier: Verifier

    def quoted(self) -> Iterator[Statement]:
        """The draft as it is."""
        if self.draft.claims:
            yield from map(self.composer.claim, self.draft.claims)
            return
        first, *rest = self.draft.excerpts
        if self.draft.verdict:
            yield self.composer.say(f"{self.draft.verdict}. {first.text}", self._sources(first), quoted=True)
        else:
            yield self.composer.say(first.text, self._sources(first), quoted=True)
        yield from (self.composer.say(excerpt.text, [excerpt], quoted=True) for excerpt in rest)

    def bare(self) -> Iterator[Statement]:
        """Just the span, as the source spells it."""
        (excerpt,) = self.draft.excerpts
        pattern = r"\W*".join(map(re.escape, re.findall(r"\w+", self.draft.span)))
        found = re.search(rf"[^\s(\"“]*(?<!\w){pattern}(?!\w)%?", excerpt.text, re.IGNORECASE)
        # Without its bound or its unit, a figure is another figure.
        if found and figures(found[0]) <= figures(excerpt.text):
            yield self.composer.say(found[0], self._sources(excerpt), quoted=True)
        else:
            yield from self.quoted()

    def fact(self, sentences: Iterator[Sentence]) -> Iterator[Statement]:
        (excerpt,) = self.draft.excerpts
        text, finished = next(sentences, Sentence("", finished=False))
        gives_it = share_of(self.draft.span, text) == 1 and len(text.split()) <= min(
            excerpt.words + _SPARE_WORDS, 40
        )
        if finished and gives_it and not leans_back(text) and self.verifier.supports(excerpt, text):
            yield self.composer.say(text, self._sources(excerpt))
        else:
            yield from self.quoted()

    def explanation(self, sentences: Iterable[Sentence], evidence: Sequence[Excerpt]) -> Iterator[Statement]:
        """`evidence` grows as the generator writes. The first sentence that does not hold up ends the writing."""
        unsaid = [(excerpt, piece) for excerpt in self.draft.excerpts for piece in excerpt.pieces]
        known = len(self.draft.excerpts)
        for text, finished in sentences:
            late = [(excerpt, piece) for excerpt in evidence[known:] for piece in excerpt.pieces]
            source = next((pair for pair in unsaid + late if _conveys(text, pair[1])), None)
            if not (
                finished and source and self.verifier.supports(replace(source[0], pieces=source[1:]), text)
            ):
                break
            if source in unsaid:
                at = unsaid.index(source)
                yield from self._quote(unsaid[:at])
                unsaid = unsaid[at + 1 :]
            else:
                known = evidence.index(source[0]) + 1
            yield self.composer.say(self._named(text, source[0]), self._sources(source[0]))
            if not unsaid and known == len(evidence) and len(evidence) > len(self.draft.excerpts):
                break
        yield from self._quote(unsaid)

    def _quote(self, unsaid: Sequence[tuple[Excerpt, Piece]]) -> Iterator[Statement]:
        for excerpt in dict.fromkeys(excerpt for excerpt, _ in unsaid):
            pieces = tuple(piece for owner, piece in unsaid if owner is excerpt)
            text = replace(
                excerpt, pieces=pieces, named=excerpt.named and pieces[0] == excerpt.pieces[0]
            ).text
            yield self.composer.say(text, self._sources(excerpt), quoted=True)

    def _named(self, text: str, excerpt: Excerpt) -> str:
        """An option's description is no use without the option."""
        term = term_of(excerpt.passage) if excerpt.named else ""
        return f"{term}: {text.strip()}" if term not in self.composer.text + text else text

    def _sources(self, excerpt: Excerpt) -> list[Excerpt]:
        is_first = excerpt is self.draft.excerpts[0]
        return [excerpt, self.bridge] if self.bridge and is_first else [excerpt]


def _conveys(text: str, piece: Piece) -> bool:
    words = stems(piece.text)
    keeps_details = figures(piece.text) <= figures(text) and all(
        name in text for name in identifiers_in(piece.text)
    )
    return keeps_details and len(words & stems(text)) >= _CONVEYED * len(words)
