"""Sends a document's own file, in such a way that nothing in it can act on the page's origin or call out."""

import html
import os
from pathlib import Path
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response

from ragctl.contract.errors import RagctlError
from ragctl.extract.registry import is_text, read_head
from ragctl.host.charset import CODE_PAGE, detected

_PDF = "application/pdf"
_KINDS = {
    suffix: kind
    for kind, suffixes in {
        _PDF: ".pdf",
        "text/html": ".html .htm .xhtml",
        "image/png": ".png",
        "image/jpeg": ".jpg .jpeg",
        "image/webp": ".webp",
        None: ".csv .tsv .eml .mht .mhtml .rtf .ipynb",  # text, but of more use in its own program
    }.items()
    for suffix in suffixes.split()
}
_UNFRAMED = "frame-ancestors 'none'"
# A sandbox has no scripts, forms or refreshes, and an origin of its own.
_SANDBOX = f"sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; {_UNFRAMED}"
_REFUSAL = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>ragctl</title>
<link rel="stylesheet" href="../static/styles/theme.css"><link rel="stylesheet" href="../static/styles/frame.css">
<main><div class="empty"><h1>This file cannot be opened</h1><p>{}</p><a href="../{}">{}</a></div></main>"""


def file_response(path: str) -> Response:
    kind = _shown_as(path)
    headers = {
        "Content-Type": kind or "application/octet-stream",
        # Browsers show no PDF in a sandbox. Their viewers keep its scripts from the origin themselves.
        "Content-Security-Policy": _UNFRAMED if kind == _PDF else _SANDBOX,
    }
    return FileResponse(
        path,
        headers=headers,
        filename=os.fsencode(Path(path).name).decode(errors="replace"),
        content_disposition_type="inline" if kind else "attachment",
    )


def refusal(error: RagctlError, status: int, request: Request) -> Response:
    """For someone who followed a link, and would make little of JSON."""
    texts = error.message, "", "Back to ragctl"
    if status == 401:  # the pass has run out, or the link was in another site's chat; the page gets a new one
        file = {
            "open": request.scope["path"].rpartition("/")[2],
            "collection": request.query_params.get("collection", ""),
        }
        texts = "The link does not carry the server's token.", f"#{urlencode(file)}", "Sign in and open it"
    return HTMLResponse(_REFUSAL.format(*map(html.escape, texts)).encode(errors="replace"), status)


def _shown_as(path: str) -> str | None:
    """None if a browser cannot show it, which makes it a download."""
    if (suffix := Path(path).suffix.lower()) in _KINDS:
        return _KINDS[suffix]
    with open(path, "rb") as file:
        head = read_head(file)
    # A browser works out for itself an encoding whose name it does not know.
    return f"text/plain; charset={detected(head) or CODE_PAGE}" if is_text(head) else None
