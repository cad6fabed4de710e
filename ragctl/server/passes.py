"""The cookie that lets a link open an original file, since a link cannot send the token.

A pass opens nothing else, tells nothing of the token, and dies with the process. A browser also sends it to the
host's other ports, so it counts only with a key in the link, which they never see.
"""

import secrets
import time

from starlette.requests import Request
from starlette.responses import Response

LIFETIME_SECONDS = 3600  # the page renews it with each request


class Passes:
    def __init__(self, port: int) -> None:
        self._cookie = f"ragctl-pass-{port}"  # a host's ports share their cookies
        self._expiries: dict[str, float] = {}
        self._key = secrets.token_hex(16)

    async def exchange(self, request: Request) -> Response:
        """POST gives a pass or renews it, and DELETE ends it."""
        now, held = time.time(), request.cookies.get(self._cookie, "")
        self._expiries = {given: expiry for given, expiry in self._expiries.items() if expiry > now}
        if request.method == "POST":
            given = held if held in self._expiries else secrets.token_hex(24)
            self._expiries[given] = now + LIFETIME_SECONDS
        else:
            given = ""
            self._expiries.pop(held, None)
        response = Response(status_code=204, headers={"Ragctl-Link-Key": self._key})
        response.set_cookie(
            self._cookie,
            given,
            max_age=LIFETIME_SECONDS if given else 0,
            path=None,  # a browser then takes this route's folder, under whatever path a proxy has put it
            secure=request.url.scheme == "https",
            httponly=True,
            samesite="strict",
        )
        return response

    def admit(self, request: Request) -> bool:
        if request.method not in ("GET", "HEAD") or not request.scope["path"].startswith("/originals/"):
            return False
        has_key = secrets.compare_digest(request.query_params.get("key", "").encode(), self._key.encode())
        return has_key and self._expiries.get(request.cookies.get(self._cookie, ""), 0) > time.time()
