"""What runs on a cluster's workers. They are given all that they need, and share no disk with the client."""

import hashlib
import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ragctl import models
from ragctl.contract import VERSION
from ragctl.contract.errors import RagctlError, RefusedError, missing_extra
from ragctl.contract.passages import Chunk
from ragctl.extract import Extractor, Limits, SkippedError
from ragctl.extract.registry import identify, read_head
from ragctl.ingest.cutting import TokenCounter
from ragctl.ingest.plan import Visit
from ragctl.ingest.prepare import EXTRACTOR_VERSION, Document, Embed, Facts, checked, load_counter
from ragctl.models import Model
from ragctl.store.records import EmbedderRecord, Root

try:
    from distributed import WorkerPlugin, get_worker
except ImportError as error:
    raise missing_extra("cluster", "--cluster") from error

MAX_SENT_BYTES = 64 << 20  # of a file, and of those in flight


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    ocr: bool
    encoding: str | None
    include_secrets: bool
    limits: Limits

    @classmethod
    def of(cls, visit: Visit, limits: Limits) -> "File | None":
        """None if it is better read where it lies, which also reports whatever is wrong with it."""
        path, root = Path(visit.path), visit.root
        with suppress(OSError, SkippedError):
            if path.is_file() and path.stat().st_size <= min(MAX_SENT_BYTES, limits.max_bytes):
                with path.open("rb") as file:
                    identify(path.name, read_head(file))
                return cls(
                    path.name, path.read_bytes(), root.ocr, root.encoding, root.include_secrets, limits
                )
        return None


# Dask logs a task's arguments, so these two show none of a document.
@dataclass(frozen=True)
class Files:
    by_path: dict[str, File] = field(repr=False)


@dataclass(frozen=True)
class Texts:
    texts: Sequence[str] = field(repr=False)


class Equipment(WorkerPlugin):
    """The client's embedder. The scheduler hands it to each worker that joins, and later runs find it there."""

    idempotent = True

    def __init__(self, model: Model | None) -> None:
        self._release = VERSION, EXTRACTOR_VERSION
        self._wanted = EmbedderRecord(*model.identity, model.manifest.dimensions) if model else None
        self._files: dict[str, bytes] = {}
        if model:
            model.verify()
            names = (models.MANIFEST_FILE, *model.manifest.files)
            self._files = {name: (model.path / name).read_bytes() for name in names}
        identity = repr((self._release, model and model.manifest.to_json()))
        self.name = f"ragctl-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"

    def setup(self, worker: Any) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="ragctl-", dir=worker.local_directory))
        self._threads = worker.state.nthreads
        self._lock = threading.Lock()
        self._loaded: dict[str, Any] = {}
        self._extractors: dict[tuple[int, Limits], Extractor] = {}
        while self._files:
            name, content = self._files.popitem()
            (self.folder / "model" / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / "model" / name).write_bytes(content)

    def teardown(self, worker: Any) -> None:
        for extractor in self._extractors.values():
            extractor.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def model(self) -> Model | None:
        """Checked again before its first use, since a worker may join at any time."""
        if self._release != (VERSION, EXTRACTOR_VERSION):
            message = f"A worker has ragctl {VERSION}, and the client {self._release[0]}."
            raise RefusedError("cluster_unfit", message, "Install one version on both.")
        if self._wanted is None:
            return None
        model = models.load(self.folder / "model")
        self._wanted.require_match(*model.identity)
        model.verify()
        return model

    def counter(self) -> TokenCounter:
        counter: TokenCounter = self._once("counter", lambda: load_counter(self.model()))
        return counter

    def embedder(self) -> Embed:
        embed: Embed = self._once("embedder", lambda: _load_embedder(self.model(), self._threads))
        return embed

    def extractor(self, limits: Limits) -> Extractor:
        """One for each thread, kept because it has a process to start."""
        return self._extractors.setdefault((threading.get_ident(), limits), Extractor(limits))

    def _once(self, name: str, load: Callable[[], object]) -> Any:
        with self._lock:
            if name not in self._loaded:
                self._loaded[name] = load()
            return self._loaded[name]


def problem_with(equipment: str, dask_worker: Any) -> str | None:
    try:
        dask_worker.plugins[equipment].model()
    except RagctlError as error:
        return error.message
    return None


def attempt(task: Callable[[Equipment, Any], object], equipment: str, work: object) -> object:
    """A failure is the result, for the committer to raise in its turn. Dask would log it, and it may quote a text."""
    try:
        return task(get_worker().plugins[equipment], work)  # type: ignore[arg-type]
    except Exception as error:
        return error.with_traceback(None)


def read(equipment: Equipment, files: Files) -> dict[str, object]:
    """Each file's chunks and facts, or its own failure."""
    return {path: attempt(read_one, equipment.name, file) for path, file in files.by_path.items()}


def read_one(equipment: Equipment, file: File) -> tuple[list[Chunk], Facts]:
    """Parsers run in a process of their own, as they do locally, and that takes a file on disk."""
    with tempfile.TemporaryDirectory(dir=equipment.folder) as folder:
        path = Path(folder, file.name)
        path.write_bytes(file.content)
        root = Root(folder, ocr=file.ocr, encoding=file.encoding, include_secrets=file.include_secrets)
        document = Document(str(path), root)
        return list(document.chunks(equipment.extractor(file.limits), equipment.counter())), document.facts()


def embed(equipment: Equipment, batch: Texts) -> NDArray[np.float32]:
    return equipment.embedder()(batch.texts)


def _load_embedder(model: Model | None, threads: int) -> Embed:
    from ragctl.runtime.compute import Compute
    from ragctl.runtime.encoders.embedder import Embedder
    from ragctl.runtime.providers.catalogue import AUTO
    from ragctl.runtime.providers.placement import load_placed

    assert model is not None
    embedder = load_placed(model, Compute(threads, AUTO), partial(Embedder, model), lambda _reason: None)
    return checked(embedder.embed_documents, model)
