"""An index of more chunks than could be embedded for a benchmark. Each is a blend of three real ones."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ragctl.bench import corpus
from ragctl.bench.datasets import Dataset
from ragctl.contract.blocks import Kind
from ragctl.contract.events import Progress, Stream
from ragctl.contract.passages import Chunk, Part
from ragctl.service import Service
from ragctl.store.lock import writer_lock
from ragctl.store.records import FileRecord, State, input_hash
from ragctl.store.sqlite.publisher import publish_graph
from ragctl.store.sqlite.writer import Writer, writing

NOTE = (
    "A chunk takes its length from a real one, and draws half its words from that and half from two others. "
    "Its vector is the first one's, moved by the difference of the others'. The queries are real."
)
FOLDERS, YEARS = 100, range(2016, 2026)

_CHUNKS_A_FILE = 50
_CHUNKS_A_COMMIT = 5000
_SHARES = (0.5, 0.25, 0.25)
_PERTURBATION = 0.5 / math.sqrt(2)  # a difference of embeddings keeps the space's own shape


def index_of(service: Service, dataset: Dataset, count: int) -> Stream[Service]:
    """The service, turned to that index. It resumes where an earlier run stopped."""
    real = (yield from corpus.prepare(service, dataset)).service
    with real.local.snapshot() as snapshot:
        embedder, (ids, vectors) = snapshot.embedder(), snapshot.distinct_vectors()
        passages = snapshot.fetch(ids.tolist())
    assert embedder is not None
    blender = Blender([passages[id_].chunk.in_context for id_ in ids.tolist()], unit_length(vectors))
    folder = real.settings.index.with_name(f"{real.settings.index.name}-blend-{count}")
    service = service.under(service.settings.at(folder / "index"))
    with writer_lock(service.settings.index, wait=False), writing(service.local.location) as writer:
        writer.set_embedder(embedder)
        for first in range(0, count, _CHUNKS_A_COMMIT):
            yield Progress("filling", first, count, "chunks")
            add(writer, blender, folder, range(first, min(first + _CHUNKS_A_COMMIT, count)))
        writer.note_all_embedded()
        yield from publish_graph(writer, service.settings.threads, math.inf)
    return service


def folder_of(service: Service, number: int) -> str:
    """One of the `FOLDERS` that the files are said to be in."""
    return str(service.settings.index.parent / "files" / str(number))


class Blender:
    def __init__(self, texts: list[str], vectors: NDArray[np.float32]) -> None:
        self._words = [np.array(text.split(), object) for text in texts]
        self._vectors = vectors

    def blend(self, numbers: range) -> tuple[list[str], NDArray[np.float32]]:
        random = np.random.default_rng(numbers.start)
        parents = random.integers(len(self._words), size=(len(numbers), len(_SHARES)))
        texts = []
        for number, own in zip(numbers, parents, strict=True):
            length, sources = len(self._words[own[0]]), (self._words[parent] for parent in own)
            drawn = (
                words[random.permutation(len(words))[: math.ceil(share * length)]]
                for words, share in zip(sources, _SHARES, strict=True)
            )
            texts.append(f"{' '.join(np.concatenate(list(drawn)))} {number}")  # no two are the same
        base, plus, minus = self._vectors[parents.T]
        return texts, np.asarray(base + _PERTURBATION * (plus - minus), np.float32)


def add(writer: Writer, blender: Blender, folder: Path, numbers: range) -> None:
    files = [_file(folder, start // _CHUNKS_A_FILE) for start in numbers[::_CHUNKS_A_FILE]]
    if writer.file(files[0].path):
        return
    texts, vectors = blender.blend(numbers)
    chunks = [Chunk(text, None, "", None, (Part(Kind.PROSE, 0, len(text), None),)) for text in texts]
    with writer.transaction():
        for at, file in enumerate(files):
            writer.replace_chunks(file, chunks[at * _CHUNKS_A_FILE : (at + 1) * _CHUNKS_A_FILE])
        writer.put_vectors(list(map(input_hash, chunks)), vectors)


def unit_length(stored: NDArray[np.int8]) -> NDArray[np.float32]:
    vectors = stored.astype(np.float32)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


def _file(folder: Path, number: int) -> FileRecord:
    path = folder / "files" / str(number % FOLDERS) / f"{number}.txt"
    year = YEARS[number // 7 % len(YEARS)]  # so that a folder has every year
    return FileRecord(str(path), state=State.INDEXED, date=f"{year}-06-01")
