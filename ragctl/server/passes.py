"""The cookie that lets a link open an original file, since a link cannot send the token.

A pass opens nothing else, and tells nothing of the token: it is an expiry, signed with a key that dies with the
process. Without the token, its holder cannot even list the files.
"""

import hmac
import secrets
import time

from starlette.requests import Request
from starlette.responses import Response

LIFETIME_SECONDS = 3600  # the page renews it with each request


class Passes:
    def __init__(self, port: int) -> None:
        self._cookie = f"ragctl-pass-{port}"  # a host's ports share their cookies
        self._key = secrets.token_bytes(32)

    async def exchange(self, request: Request) -> Response:
        """POST gives a pass, and DELETE takes it back."""
        response, is_wanted = Response(status_code=204), request.method == "POST"
        response.set_cookie(
            self._cookie,
            self._signed(int(time.time()) + LIFETIME_SECONDS) if is_wanted else "",
            max_age=LIFETIME_SECONDS if is_wanted else 0,
            path=None,  # a browser then takes this route's folder, under whatever path a proxy has put it
            secure=request.url.scheme == "https",
            httponly=True,
            samesite="strict",
        )
        return response

    def admit(self, request: Request) -> bool:
        if request.method not in ("GET", "HEAD") or not request.scope["path"].startswith("/originals/"):
            return False
        given = request.cookies.get(self._cookie, "")
        expiry = given.partition(".")[0]
        is_signed = hmac.compare_digest(given.encode(), self._signed(expiry).encode())
        return is_signed and int(expiry) > time.time()

    def _signed(self, expiry: int | str) -> str:
        return f"{expiry}.{hmac.new(self._key, str(expiry).encode(), 'sha256').hexdigest()}"
