"""The page at `/`: its static files, and the headers that confine whatever a browser gets from this server."""

import mimetypes
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

STATIC = Path(__file__).with_name("static")

_POLICY = "; ".join(
    [
        "default-src 'none'",
        *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
        *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors")),
        # Together these make it an error to assign any string to innerHTML and its like.
        "require-trusted-types-for 'script'",
        "trusted-types 'none'",
    ]
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under no-referrer some browsers post with `Origin: null`
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


def is_public(path: str) -> bool:
    """The page's own files hold nothing of the documents, and must load before it can ask for the token."""
    return path == "/" or path.startswith("/static/")


def routes() -> list[BaseRoute]:
    # Windows' registry often has these wrong, and a browser then refuses the file.
    for kind, suffix in (("text/javascript", ".js"), ("text/css", ".css"), ("image/svg+xml", ".svg")):
        mimetypes.add_type(kind, suffix)
    return [Route("/", _page), Mount("/static", StaticFiles(directory=STATIC))]


def confine(app: ASGIApp) -> ASGIApp:
    """Middleware. A response keeps any of these headers that it sets itself."""

    async def confined(scope: Scope, receive: Receive, send: Send) -> None:
        caching = {"Cache-Control": "no-cache" if is_public(scope["path"]) else "no-store"}

        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in (_HEADERS | caching).items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, send_confined)

    return confined


async def _page(_: Request) -> Response:
    return FileResponse(STATIC / "index.html", media_type="text/html")
