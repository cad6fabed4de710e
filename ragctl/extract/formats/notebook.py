"""Jupyter notebooks: Markdown cells, code cells, and what the code printed."""

import json
from collections.abc import Iterator
from typing import IO

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.formats.markdown import markdown_blocks
from ragctl.extract.limits import FailedError
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.lines import without_codes
from ragctl.host.charset import decode

_MAX_OUTPUT_CHARS = 4000  # longer output is a log or a data dump


@register("notebook", suffixes="ipynb")
def read_notebook(file: IO[bytes], options: Options) -> Iterator[Block]:
    try:
        notebook = json.loads(decode(file.read(), options.encoding))
    except json.JSONDecodeError as error:
        raise FailedError(f"truncated or damaged at line {error.lineno}") from None
    for sheet in notebook.get("worksheets", [notebook]):  # version 3 had worksheets, and "input" for code
        for cell in sheet["cells"]:
            source = "".join(cell.get("source") or cell.get("input") or "")
            if cell["cell_type"] == "code":
                yield Block(Kind.CODE, source.strip("\n"))
            else:
                yield from (block._replace(lines=None) for block in markdown_blocks(source))
            for output in cell.get("outputs", ()):
                printed = "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
                if not printed.startswith("<"):  # such as <Figure size 640x480>
                    yield Block(Kind.CODE, without_codes(printed[:_MAX_OUTPUT_CHARS]).strip("\n"))
