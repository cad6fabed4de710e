"""`extract` beside llama.cpp with one plain prompt a field. The document comes first, so the peer reads it once."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

from ragctl.bench.peers import LlamaCppPeer
from ragctl.bench.report import Report, Value
from ragctl.contract.events import Progress, Stream, drain
from ragctl.contract.fields import Field
from ragctl.contract.requests import ExtractRequest
from ragctl.extract import Extractor
from ragctl.service import Service

_SYSTEM = "Answer from the document, with the value alone. If it does not say, reply NOT FOUND."
_CONTEXT_TOKENS, _MOST_CHARS = 8192, 24_000  # a longer document is cut, which spares the peer
_VALUE_TOKENS = 24


def run(service: Service, folder: Path, gguf: Path, count: int) -> Stream[Report]:
    fields = tuple(map(Field.parse, (folder / "fields.txt").read_text("utf-8").splitlines()))
    warm_up, *paths = sorted((folder / "docs").iterdir())[: count + 1]
    peer = LlamaCppPeer(gguf, service.settings.threads, _CONTEXT_TOKENS)
    rows: list[dict[str, Value]] = []
    ours = theirs = 0.0
    with tempfile.TemporaryDirectory(prefix="ragctl-") as home, Extractor() as extractor:
        service = service.under(replace(service.settings, home=Path(home)))  # where nothing is kept yet
        drain(service.run(ExtractRequest(fields, (str(warm_up),))))
        for path in paths:
            yield Progress("extracting", len(rows), len(paths), "documents")
            text = "\n".join(block.text for block in extractor.blocks(path))
            started = time.perf_counter()
            drain(service.run(ExtractRequest(fields, (str(path),))))
            between = time.perf_counter()
            for field in fields:
                peer.answer(_SYSTEM, f"{text[:_MOST_CHARS]}\n\nQuestion: {field.question}", _VALUE_TOKENS)
            own, peers = between - started, time.perf_counter() - between
            ours, theirs = ours + own, theirs + peers
            rows.append({"words": len(text.split()), "ragctl_s": own, "llama_cpp_s": peers})
    rows.append({"documents_an_hour": 3600 * len(paths) / ours, "speed_up": theirs / ours})
    return Report("extract", rows, {"dataset": folder.name, "fields": len(fields), "peer": peer.settings})
