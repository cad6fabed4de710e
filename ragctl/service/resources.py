"""What requests share, and what outlives them: the settings, the thread pool, the models and the index."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Self

from ragctl import models
from ragctl.config import Settings
from ragctl.config.tokens import Login, own_login
from ragctl.contract.errors import InputError, RefusedError, no_vectors
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import (
    BuildRequest,
    Mode,
)
from ragctl.contract.urls import HTTP, POSTGRES
from ragctl.models import DEFAULTS, Identity, Model, Role
from ragctl.search.searcher import Searcher
from ragctl.service.loaded_models import LoadedModels
from ragctl.service.model_cache import ModelCache
from ragctl.store.interface import Readable, Remote, Searchable, Store
from ragctl.store.location import Location
from ragctl.store.records import EmbedderRecord
from ragctl.store.scope import Scope
from ragctl.store.sqlite.reader import Index
from ragctl.text.guard import Guard

if TYPE_CHECKING:
    from ragctl.search.private.server import PackedIndex
    from ragctl.search.remote import RemoteSearcher
    from ragctl.store.http import HttpIndex
    from ragctl.store.postgres.reader import PostgresIndex

# Its threads load models and prefetch. How many cores they may keep busy is decided by the models they call.
_POOL_THREADS = 32


class Resources:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.pool = ThreadPoolExecutor(_POOL_THREADS, "ragctl")
        self._cache = ModelCache()

    def under(self, settings: Settings) -> Self:
        """This service as seen with other settings. The two share their threads and whatever is loaded."""
        other = copy(self)
        other.settings = settings
        return other

    def in_collections(self, names: Sequence[str]) -> Self:
        return self.under(self.settings.in_collections(names))

    def per_collection(self) -> list[Self]:
        """This service, once for each index that it reads."""
        return [self.in_collections([name]) for name in self.settings.collections] or [self]

    def close(self) -> None:
        self.pool.shutdown(cancel_futures=True)
        self._cache.clear()

    @property
    def loaded(self) -> LoadedModels:
        return LoadedModels(self.settings, self._cache)

    @property
    def guard(self) -> Guard:
        return Guard(self.settings.refuse, self.settings.redact)

    @property
    def given_up(self) -> set[Role]:
        """The roles whose default could not be built in this models folder, and is not tried again."""
        return self._cache.get(("given up", self.settings.models), set)

    @property
    def store(self) -> Store[Readable]:
        return self.remote or self.local

    @property
    def local(self) -> Index:
        settings = self.settings
        settings.require_local("This")
        location = Location(settings.index, settings.key, settings.collection)
        if settings.is_piped:  # a server must not keep anything of it
            return Index(location, self.guard)
        return self._cache.get(
            location.folder, lambda: Index(location, self.guard), (location, settings.redact)
        )

    @property
    def remote(self) -> Store[Remote] | None:
        return self.http or self._postgres

    @property
    def http(self) -> "HttpIndex | None":
        url, redact = self.settings.remote, self.settings.redact
        if not (url and url.startswith(HTTP)):
            return None
        from ragctl.store.http import HttpIndex

        token = self.settings.token
        login = Login(token) if token else own_login(self.settings.home, url)
        return self._cache.get(
            (url, redact), lambda: HttpIndex(url, login.token, redact, login.address), login
        )

    @property
    def _postgres(self) -> "PostgresIndex | None":
        url = self.settings.remote
        if not (url and url.startswith(POSTGRES)):
            return None
        from ragctl.store.postgres.reader import PostgresIndex

        return self._cache.get((url, self.settings.redact), lambda: PostgresIndex(url, self.guard))

    @property
    def searchable(self) -> Store[Searchable]:
        return self._postgres or self.local

    @contextmanager
    def packed(self) -> Iterator[tuple["PackedIndex", Searchable]]:
        """The index as private queries need it, and the snapshot that it is of."""
        from ragctl.search.private.server import PackedIndex

        with self.searchable.snapshot() as snapshot:
            key = "packed", self.settings.remote or self.settings.index
            yield self._cache.get(key, partial(PackedIndex, snapshot), snapshot.version()), snapshot

    def embedder_name(self) -> str:
        """The index's own unless the settings name one, so that vectors are comparable with the stored ones."""
        try:
            with self.store.snapshot() as snapshot:
                recorded = snapshot.embedder()
        except RefusedError:  # embedding needs no index
            recorded = None
        return models.chosen_name(self.settings, Role.EMBEDDER, of_index=recorded and recorded.name)

    def generator_name(self) -> str:
        return models.chosen_name(self.settings, Role.GENERATOR)

    def model(self, role: Role, name: str | None = None, of_index: str | None = None) -> Stream[Model]:
        """The installed model of that name. A missing default is built, unless that means going online unasked."""
        settings = self.settings
        name = models.chosen_name(settings, role, name, of_index)
        model = models.find(settings.models, name)
        if model is None:
            entry = models.catalogue_entry(name)
            if settings.offline or entry is None or entry.name != DEFAULTS.get(role):
                where = (
                    "on a machine with a network, and copy the models folder here"
                    if settings.offline
                    else "first"
                )
                raise RefusedError(
                    "model_missing",
                    f"The {role} {name} is not in {settings.models}.",
                    f"Run `ragctl build-model {name}` {where}.",
                )
            from ragctl.build.request import build_as_requested

            yield Notice(f"Preparing the default {role}, {name}. This happens once.")
            model = yield from build_as_requested(settings, name, BuildRequest(role=role))
        if model.manifest.role is not role:
            raise InputError(
                "wrong_role",
                f"{name} is built as the role {model.manifest.role}, not {role}.",
                "`ragctl build-model --list` shows each model's role.",
            )
        return model

    def reranker(self) -> Stream[Identity]:
        if index := self.http:
            from ragctl.search.remote import reranker_of

            return reranker_of(index)
        return (yield from self.model(Role.RERANKER)).identity

    def embedder_of(self, recorded: EmbedderRecord) -> Stream[Model]:
        """The one whose vectors compare with an index's."""
        embedder = yield from self.model(Role.EMBEDDER, of_index=recorded.name)
        recorded.require_match(embedder.manifest.name, embedder.manifest.fingerprint)
        return embedder

    def searcher(
        self, scope: Scope, mode: Mode = Mode.HYBRID, *, rerank: bool = True
    ) -> Stream["Searcher | RemoteSearcher"]:
        if index := self.http:
            from ragctl.search.remote import RemoteSearcher

            return RemoteSearcher(index, scope, mode, rerank=rerank)
        searchers = []
        for each in self.per_collection():
            searchers.append((yield from each.own_searcher(scope, mode, rerank=rerank)))
        # The first one's embedder measures the others' hits, so the fewest are embedded again if it has most.
        first, *others = sorted(searchers, key=lambda searcher: -searcher.vectors)
        return replace(first, others=tuple(others), vectors=sum(searcher.vectors for searcher in searchers))

    def own_searcher(
        self, scope: Scope, mode: Mode = Mode.HYBRID, *, rerank: bool = True
    ) -> Stream[Searcher]:
        """Of one index, with this machine's models."""
        self.loaded.require_provider()
        with self.searchable.snapshot() as snapshot:
            recorded, vectors, pending = (
                snapshot.embedder(),
                snapshot.last_vector_id(),
                snapshot.may_have_pending(),
            )
        embedder = reranker = None
        if mode is not Mode.KEYWORD and recorded and vectors:
            embedder = yield from self.embedder_of(recorded)
        if mode is not Mode.KEYWORD and pending:
            if mode is Mode.VECTOR and embedder is None:
                raise no_vectors()
            yield Notice(
                "Some text has no vectors yet and is found by keyword only. `ragctl index` adds them."
            )
        if mode is Mode.HYBRID and rerank:
            reranker = yield from self.model(Role.RERANKER)
        return Searcher(
            self.searchable,
            scope,
            by_keyword=mode is not Mode.VECTOR,
            embedder=partial(self.loaded.embedder, embedder) if embedder else None,
            reranker=partial(self.loaded.reranker, reranker) if reranker else None,
            vectors=vectors,
        )
