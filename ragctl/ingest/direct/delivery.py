"""From files to hidden documents in the database. It runs on a worker, and gives back only a receipt for each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from ragctl.contract.errors import RagctlError
from ragctl.contract.passages import Chunk
from ragctl.ingest.executors import tasks
from ragctl.ingest.outcomes import FAULTS_OF_A_FILE
from ragctl.ingest.prepare import Embed, Facts
from ragctl.store.postgres.loading import Loader, WholeDocument
from ragctl.store.records import input_hash
from ragctl.store.vectors.exact import quantize
from ragctl.text.guard import Guard
from ragctl.text.redaction import redacted_document

_TEXTS_A_BATCH = 64

Read = Callable[[], tuple[list[Chunk], Facts]]


# Dask logs a task's arguments, so they show neither a password, a pattern nor a document.
@dataclass(frozen=True, repr=False)
class Destination:
    url: str
    redact: tuple[str, ...]
    embeds: bool
    reuses_vectors: bool


class Label(NamedTuple):
    version: bytes  # chosen by the client, so that it is the same if the task is run again
    dated: str  # unless the document has a date
    name_terms: str


@dataclass(frozen=True)
class Receipt:
    facts: Facts
    size: int
    pending: int
    embedded: int
    is_redacted: bool


@dataclass(frozen=True)
class Parcel:
    destination: Destination
    files: dict[Label, tasks.File] = field(default_factory=dict, repr=False)


def problem_with(destination: Destination) -> str | None:
    try:
        Loader(destination.url).check()
    except RagctlError as error:
        return error.message
    return None


def deliver_parcel(equipment: tasks.Equipment, parcel: Parcel) -> list[Receipt | Exception]:
    """In the order of its files."""
    reads = {label: partial(tasks.read_one, equipment, file) for label, file in parcel.files.items()}
    outcomes = deliver(reads, lambda texts: equipment.embedder()(texts), parcel.destination)
    return [outcomes[label] for label in reads]


def deliver(reads: Mapping[Label, Read], embed: Embed, to: Destination) -> dict[Label, Receipt | Exception]:
    outcomes: dict[Label, Receipt | Exception] = {}
    guard, loader, documents = Guard(redact=to.redact), Loader(to.url), {}
    for label, read in reads.items():
        try:
            chunks, facts = read()
            shown = redacted_document(guard, chunks) if guard.redacts else chunks
        except FAULTS_OF_A_FILE as error:
            outcomes[label] = error.with_traceback(None)
        else:
            whole = WholeDocument(label.version, facts.date or label.dated, label.name_terms, shown)
            documents[label] = whole, facts, shown != chunks

    with_text = [whole for whole, _, _ in documents.values() if whole.chunks]
    texts = {input_hash(chunk): chunk.in_context for whole in with_text for chunk in whole.chunks}
    known = loader.vectors(list(texts)) if to.reuses_vectors and texts else {}
    new = _embedded([key for key in texts if key not in known], texts, embed) if to.embeds else {}
    if with_text:
        loader.load(with_text, known | new)

    for label, (whole, facts, is_redacted) in documents.items():
        lacking = sum(input_hash(chunk) not in known for chunk in whole.chunks)
        pending, embedded = (0, lacking) if to.embeds else (lacking, 0)
        outcomes[label] = Receipt(facts, len(whole.chunks), pending, embedded, is_redacted)
    return outcomes


def _embedded(keys: Sequence[bytes], texts: Mapping[bytes, str], embed: Embed) -> dict[bytes, bytes]:
    vectors: dict[bytes, bytes] = {}
    for start in range(0, len(keys), _TEXTS_A_BATCH):
        batch = keys[start : start + _TEXTS_A_BATCH]
        vectors.update(zip(batch, map(bytes, quantize(embed([texts[key] for key in batch]))), strict=True))
    return vectors
