"""`POST /index/OPERATION`: what another ragctl asks of this one, when its --index is this server's URL."""

from collections.abc import Callable
from dataclasses import asdict, astuple, dataclass
from threading import Event
from typing import Annotated

from pydantic import Field, ValidationError, validate_call

from ragctl.answer.tools import Documents
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Stream, drain
from ragctl.contract.passages import Effort
from ragctl.contract.requests import MAX_HITS, MAX_QUERY_CHARS, FilesRequest, StatusRequest
from ragctl.contract.results import FileStatus
from ragctl.contract.timeline import Timeline
from ragctl.search.private.buckets import BUCKETS_A_REQUEST
from ragctl.server.bodies import HostedBody, Unicode, explained
from ragctl.server.offer import require_offered
from ragctl.service import Service
from ragctl.store.flat_chunks import passage_to_json
from ragctl.store.interface import Readable
from ragctl.store.scope import Scope

_MAX_SCORED = 256

# A search during an answer adds the answer's last words to the question.
_Text = Annotated[Unicode, Field(max_length=2 * MAX_QUERY_CHARS)]
_Words = Annotated[list[Annotated[str, Field(pattern=r"^\w+$")]], Field(max_length=MAX_QUERY_CHARS)]
_Id = Annotated[int, Field(ge=0, lt=1 << 62)]
_Count = Annotated[int, Field(ge=0, le=MAX_HITS)]


@dataclass(frozen=True)
class _Reading:
    snapshot: Readable

    def embedder(self) -> object:
        return self.snapshot.embedder()

    def listed_files(self) -> object:
        return self.snapshot.listed_files()

    def fetch(self, ids: Annotated[list[_Id], Field(max_length=100 * MAX_HITS)]) -> object:
        return list(map(passage_to_json, self.snapshot.fetch(ids).values()))

    def passages_of(self, path: str) -> object:
        return list(map(passage_to_json, self.snapshot.passages_of(path)))

    def openings(self, words: _Words, count: _Id) -> object:
        return list(map(passage_to_json, self.snapshot.openings(words, count)))

    def table_size(self, chunk_id: _Id) -> object:
        return self.snapshot.table_size(chunk_id)

    def table(self, chunk_id: _Id) -> object:
        return self.snapshot.table(chunk_id)

    def first_rows(self, prefix: str) -> object:
        return list(map(passage_to_json, self.snapshot.first_rows(prefix)))


@dataclass(frozen=True)
class _Searching:
    searcher: Documents
    timeline: Timeline

    def vectors(self) -> object:
        return self.searcher.vectors

    def corrected(self, text: _Text) -> object:
        return self.searcher.corrected(text)

    def search(
        self,
        text: _Text,
        count: _Count,
        expansion: _Count,
        depth: Annotated[int, Field(ge=0, le=_MAX_SCORED)],
    ) -> object:
        passages = self.searcher.search(text, count, Effort(expansion, depth), self.timeline)
        stages = list(map(astuple, self.timeline.stages))
        return {
            "passages": list(map(passage_to_json, passages)),
            "stages": stages,
            "seconds": self.timeline.now(),
        }

    def score(self, query: _Text, texts: Annotated[list[Unicode], Field(max_length=_MAX_SCORED)]) -> object:
        return self.searcher.score(query, texts)

    def frequencies(self, words: _Words) -> object:
        return self.searcher.frequencies(words)

    def has(self, identifier: _Text) -> object:
        return self.searcher.has(identifier)


@dataclass(frozen=True)
class _Whole:
    """These take no scope."""

    service: Service

    def reranker(self) -> object:
        return drain(self.service.reranker())

    def status(self) -> object:
        return asdict(drain(self.service.run(StatusRequest())))

    def file_status(self, path: str) -> object:
        """Only of what is indexed: a client is not to learn what else is on this disk."""
        with self.service.store.snapshot() as snapshot:
            if path not in (file.path for file in snapshot.listed_files()):
                return asdict(
                    FileStatus(
                        path, False, "the server has no text of it; give its path as `ragctl files` does"
                    )
                )
        return asdict(drain(self.service.run(StatusRequest(path))))

    def private_scores(self, query: Annotated[list[str], Field(max_length=1024)]) -> object:
        with self.service.packed() as (packed, _):
            return packed.scores(query)

    def private_buckets(
        self, version: str, buckets: Annotated[list[_Id], Field(max_length=BUCKETS_A_REQUEST)]
    ) -> object:
        with self.service.packed() as (packed, snapshot):
            return [entry for number in buckets for entry in packed.bucket(snapshot, version, number)]


_OPERATIONS: dict[str, tuple[type, Callable[..., object]]] = {
    name: (group, validate_call(method))
    for group in (_Reading, _Searching, _Whole)
    for name, method in vars(group).items()
    if not name.startswith("_")
}
OPERATIONS = tuple(_OPERATIONS)


def kind_of(operation: str) -> str:
    """Which of the server's queues it waits in."""
    return "query" if operation in ("search", "score", "private_scores") else "read"


def hosted(operation: str, body: HostedBody, service: Service, cancelled: Event) -> Stream[object]:
    asked = FilesRequest(**body.scope())  # which checks the dates
    require_offered(service.settings, asked.collections)
    service, scope = (
        service.in_collections(asked.collections),
        Scope(asked.path, None, asked.since, asked.until),
    )
    _require_servable(service, body)
    group, method = _OPERATIONS[operation]
    try:
        if group is _Searching:
            timeline = Timeline(cancelled)
            searcher = yield from service.searcher(scope, body.mode, rerank=body.rerank)
            result = method(_Searching(searcher, timeline), **body.arguments)
            yield from searcher.warnings()
            return result
        if group is _Reading:
            with service.store.snapshot(scope) as snapshot:
                return method(_Reading(snapshot), **body.arguments)
        return method(_Whole(service), **body.arguments)
    except ValidationError as error:
        raise explained(error) from None


def _require_servable(service: Service, body: HostedBody) -> None:
    settings = service.settings
    if settings.collections[1:]:
        hint = f"End the URL with ?collection=NAME, from: {', '.join(settings.collections)}."
        raise InputError("usage", "A remote index is one collection.", hint)
    # A client sees single passages, and so cannot find a secret that spans two.
    if not set(body.redact) <= set(settings.redact):
        hint = "Add them to the server's config.toml, or remove them from the client's."
        raise RefusedError("not_redacted", "The client has `redact` patterns that the server lacks.", hint)
