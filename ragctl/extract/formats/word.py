"""Word documents: DOCX, and the binary DOC of Word 97 to 2003."""

from collections.abc import Iterator
from typing import IO
from zipfile import ZipFile

from ragctl.contract.blocks import Block
from ragctl.extract.registry import Options, register


@register("docx", suffixes="docx docm dotx", container="zip", marker="word/document")
def read_docx(file: IO[bytes], options: Options) -> Iterator[Block]:
    from ragctl.extract.word.docx import docx_blocks

    return docx_blocks(ZipFile(file))


@register("doc", suffixes="doc", container="ole", marker="WordDocument$")
def read_doc(file: IO[bytes], options: Options) -> Iterator[Block]:
    from olefile import OleFileIO

    from ragctl.extract.word.doc import doc_blocks

    return doc_blocks(OleFileIO(file))
