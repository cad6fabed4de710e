"""The work on a document that needs no index: reading it into dated chunks, and checking their vectors."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.blocks import Block, Kind
from ragctl.contract.passages import Chunk
from ragctl.extract import Extractor
from ragctl.extract.kept_out import SECRET
from ragctl.ingest.chunker import chunk
from ragctl.ingest.cutting import ROUGH_COUNTER, TokenCounter
from ragctl.models import Model, damaged
from ragctl.store.records import Root
from ragctl.text.dates import date_in

# Raise it when a reader or the chunker gives something better. The next run then reads every file again.
EXTRACTOR_VERSION = 7
_MAX_NAMED = 5  # of the members or attachments that cannot be read

Embed = Callable[[Sequence[str]], NDArray[np.float32]]


def extractor_for(root: Root) -> int:
    """A file that was read with secrets let in is not current without, and the other way round."""
    return -EXTRACTOR_VERSION if root.include_secrets else EXTRACTOR_VERSION


def chunked_for(model: Model | None) -> str | None:
    return f"{model.manifest.fingerprint}/{model.manifest.max_tokens}" if model else None


class Facts(NamedTuple):
    gaps: str | None  # what is missing from its chunks, in words
    date: str | None
    scans: int


class Document:
    def __init__(self, path: str, root: Root) -> None:
        self.scans = 0
        self._unread: list[str] = []
        self._path = path
        self._root = root
        self._title: str | None = None
        self._stated = self._modified = ""

    def chunks(self, extractor: Extractor, counter: TokenCounter) -> Generator[Chunk, None, None]:
        root = self._root
        blocks = extractor.blocks(
            Path(self._path), ocr=root.ocr, encoding=root.encoding, include_secrets=root.include_secrets
        )
        with closing(blocks):
            yield from chunk(self._text(blocks), counter)

    def facts(self) -> Facts:
        """They are known once the chunks have been read."""
        return Facts(self._gaps(), self._date(), self.scans)

    def _gaps(self) -> str | None:
        # Secrets come first, since an original that has one is withheld on the strength of this.
        gaps = sorted(self._unread, key=lambda gap: not gap.startswith(SECRET))[:_MAX_NAMED]
        if more := len(self._unread) - len(gaps):
            gaps.append(f"{more:,} more")
        said = [f"not read in full: {', '.join(gaps)}"] if gaps else []
        if self.scans:
            scans = (
                f"no text on {self.scans} scanned page(s)"
                if self._has_text
                else "no text: a scan or an image"
            )
            said.append(f"{scans}; --ocr reads it")
        return "; ".join(said) or None

    @property
    def _has_text(self) -> bool:
        return self._title is not None

    def _date(self) -> str | None:
        """Its own: from a mail header or the like, else from its title or name, else from its properties."""
        if self._stated:
            return self._stated
        given = [
            found for text in (self._title or "", os.path.basename(self._path)) if (found := date_in(text))
        ]
        # A year far ahead is a goal or a product, and not when the document was written.
        named = max(
            (found for found in given if int(found[:4]) <= date.today().year + 1), key=len, default=""
        )
        if self._modified.startswith(named):
            return self._modified or None
        return named

    def _text(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            if block.kind is Kind.SCAN:
                self.scans += 1
            elif block.kind is Kind.UNREAD:
                self._unread.append(block.text)
            elif block.kind is Kind.MODIFIED:
                self._modified = max(self._modified, block.text)
            else:
                if block.kind is Kind.DATE:
                    self._stated = max(self._stated, block.text)
                elif self._title is None:
                    self._title = block.title if block.kind is Kind.HEADING else ""
                yield block


def load_counter(model: Model | None) -> TokenCounter:
    if model is None:
        return ROUGH_COUNTER
    from ragctl.runtime.tokenizer import TOKENIZER_FILE, EmbedderTokens

    model.verify(only=[TOKENIZER_FILE])
    counter = EmbedderTokens(model)
    return TokenCounter(counter.count, counter.limit)


def checked(embed: Embed, model: Model) -> Embed:
    """A stored vector is never made again, so a wrong one would outlast its cause."""

    def finite(texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = embed(texts)
        if not np.isfinite(vectors).all():
            raise damaged(model.path, "its vectors are not numbers")
        return vectors

    return finite
