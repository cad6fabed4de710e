"""Several collections, seen as the one index that holds them all.

Scores from separate searches cannot be merged: each collection has a best hit, however poor. So both kinds of
score are put on one scale first, and fusion, reranking and confidence then run once, as they do for one index.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.library import Document, Library
from ragctl.contract.passages import Passage
from ragctl.search.fusion import best_first
from ragctl.search.query import parse
from ragctl.store.sqlite import pooling
from ragctl.store.sqlite.reader import Snapshot

if TYPE_CHECKING:
    from ragctl.runtime.encoders.embedder import Embedder

_EMBEDDED_AGAIN = 12  # as many as the reranker reads

_Item = TypeVar("_Item")


class Member(NamedTuple):
    collection: str | None
    snapshot: Snapshot
    embedder: Callable[[], "Embedder"] | None  # None if it has no vectors


@dataclass(frozen=True)
class Pool:
    """It stands in for a snapshot. A chunk's id here tells its member too."""

    members: Sequence[Member]  # the first one's embedder is the measure for all
    text: str  # the query, for a member with another embedder
    wanted: int

    @property
    def warnings(self) -> list[str]:
        return [warning for member in self.members for warning in member.snapshot.warnings]

    def keyword(self, words: Sequence[str], count: int) -> dict[int, float]:
        """BM25 in which a word's rarity is that in all the collections. A small one's own says little."""
        snapshots = [member.snapshot for member in self.members]
        shortlists = [snapshot.keyword(words, count) for snapshot in snapshots]
        sizes = [snapshot.count_chunks() for snapshot in snapshots]
        scores: dict[int, float] = defaultdict(float)
        for word in words:
            found = [
                snapshot.term_weights(word, shortlist, size)
                for snapshot, shortlist, size in zip(snapshots, shortlists, sizes, strict=True)
            ]
            idf = pooling.idf(sum(matching for matching, _ in found), sum(sizes))
            for id_, weight in self._pooled(weights for _, weights in found).items():
                scores[id_] += idf * weight
        return _best(scores, count)

    def nearest(self, query: NDArray[np.float32], count: int, expansion: int | None) -> dict[int, float]:
        return _best(self._pooled(self._nearest_in(m, query, count, expansion) for m in self.members), count)

    def containing(self, literal: str) -> Iterator[tuple[int, str]]:
        def of_member(at: int) -> Iterator[tuple[int, str]]:
            return ((self._id(at, id_), text) for id_, text in self.members[at].snapshot.containing(literal))

        return _in_turn(map(of_member, range(len(self.members))))

    def fetch(self, ids: Iterable[int]) -> dict[int, Passage]:
        owned = [divmod(id_, len(self.members)) for id_ in ids]
        return self._pooled(
            member.snapshot.fetch(own) if (own := [id_ for id_, owner in owned if owner == at]) else {}
            for at, member in enumerate(self.members)
        )

    def copies(self, passage: Passage) -> dict[int, str]:
        at = [member.collection for member in self.members].index(passage.collection)
        content = pooling.content_hash(self.members[at].snapshot.db, passage.id)
        found = self._pooled(member.snapshot.chunks_with(content) for member in self.members)
        return found if found.pop(self._id(at, passage.id), None) else {}

    def sample(self, words: Sequence[str], count: int) -> list[str]:
        return list(islice(_in_turn(member.snapshot.sample(words, count) for member in self.members), count))

    def frequency(self, word: str | None, most: int) -> int:
        return sum(member.snapshot.frequency(word, most) for member in self.members)

    def has_file_named(self, name: str) -> bool:
        return any(member.snapshot.has_file_named(name) for member in self.members)

    def _nearest_in(
        self, member: Member, query: NDArray[np.float32], count: int, expansion: int | None
    ) -> dict[int, float]:
        """Cosines by the first embedder. A member that it did not embed has its best few embedded now."""
        assert self.members[0].embedder
        measure, few = self.members[0].embedder(), min(max(_EMBEDDED_AGAIN, self.wanted), count)
        if member.embedder is None:
            ids = list(member.snapshot.keyword(parse(self.text).words, few))
        elif (own := member.embedder()) is measure:
            return member.snapshot.nearest(query, count, expansion)
        else:
            ids = list(member.snapshot.nearest(own.embed_query(self.text), few, expansion))
        passages = member.snapshot.fetch(ids)
        cosines = measure.embed_documents([passage.chunk.in_context for passage in passages.values()]) @ query
        return dict(zip(passages, cosines.tolist(), strict=True))

    def _pooled(self, by_member: Iterable[dict[int, _Item]]) -> dict[int, _Item]:
        return {self._id(at, id_): item for at, found in enumerate(by_member) for id_, item in found.items()}

    def _id(self, member: int, own_id: int) -> int:
        return own_id * len(self.members) + member


@dataclass(frozen=True)
class PooledLibrary:
    libraries: Sequence[Library]

    def documents(self, words: Sequence[str], count: int) -> list[Document]:
        """`count` from each, since the caller ranks them. A file that several have is given once."""
        found: dict[str, Document] = {}
        for document in _in_turn(library.documents(words, count) for library in self.libraries):
            found.setdefault(document.opening.path, document)
        return list(found.values())


def _in_turn(rankings: Iterable[Iterable[_Item]]) -> Iterator[_Item]:
    return (item for item in chain.from_iterable(zip_longest(*rankings)) if item is not None)


def _best(scores: dict[int, float], count: int) -> dict[int, float]:
    return dict(islice(best_first(scores).items(), count))
