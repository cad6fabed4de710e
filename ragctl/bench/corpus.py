"""Lays a dataset's documents out as files and indexes them as a user would. Later runs reuse both."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from ragctl.bench.datasets import Dataset
from ragctl.contract.events import Stream
from ragctl.contract.requests import IndexRequest
from ragctl.models import Role, chosen_name
from ragctl.service import Service


@dataclass(frozen=True)
class Corpus:
    service: Service
    ids: list[str]  # a document's file is named for its position here

    def document_id(self, path: str) -> str:
        return self.ids[int(Path(path).stem)]


def prepare(service: Service, dataset: Dataset, *, keyword_only: bool = False) -> Stream[Corpus]:
    if dataset.documents is None and dataset.folder is None:
        return Corpus(service, [])
    identity = str(dataset.folder.resolve()) if dataset.folder else dataset.documents
    digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:10]
    folder = service.settings.home / "bench" / f"{dataset.name}-{digest}"
    documents = dataset.folder or folder / "documents"
    if dataset.documents is not None and not documents.exists():
        write_documents(documents, list(dataset.documents.values()))
    embedder = chosen_name(service.settings, Role.EMBEDDER).replace("/", "--")
    service = service.under(service.settings.at(folder / f"index-{embedder}"))
    yield from service.run(IndexRequest((str(documents),), keyword_only=keyword_only))
    return Corpus(service, list(dataset.documents or ()))


def write_documents(folder: Path, texts: list[str]) -> None:
    """The folder appears whole or not at all, so an interrupted run is not mistaken for a finished one."""
    unfinished = folder.with_suffix(".partial")
    unfinished.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(texts):
        (unfinished / f"{number}.md").write_bytes(text.encode(errors="replace"))
    unfinished.rename(folder)
