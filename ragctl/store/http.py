"""An index that another ragctl serves over HTTP. Each call is one request, and so has a snapshot of its own."""

import json
import ssl
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import parse_qs, urlsplit

import urllib3

from ragctl.contract.errors import BusyError, InputError, RagctlError, RefusedError, UnreachableError
from ragctl.contract.passages import Passage
from ragctl.contract.results import FileStatus, IndexStatus
from ragctl.contract.tables import StoredRows
from ragctl.contract.urls import without_passwords
from ragctl.store.flat_chunks import passage_from_json
from ragctl.store.interface import ListedFile
from ragctl.store.records import EmbedderRecord, status_from
from ragctl.store.scope import Scope

CONNECT_SECONDS, PATIENCE_SECONDS = 3.0, 20.0
_MAX_CONNECTIONS = 8
_ERRORS = {400: InputError, 413: InputError, 429: BusyError}


class HttpIndex:
    collection = None

    def __init__(
        self, url: str, token: str | None, redact: Sequence[str], address: str | None = None
    ) -> None:
        """The server refuses to answer unless its own patterns include those of `redact`.

        With an IP `address`, no other is tried for the URL's host.
        """
        self.name = without_passwords(url)
        try:
            parts, place = urlsplit(url), urllib3.util.parse_url(url)
            # With no list of its own, urllib3 trusts the system's certificates, or those in SSL_CERT_FILE.
            tls = {"server_hostname": parts.hostname} if parts.scheme == "https" else {}
            self._host = urllib3.connection_from_url(
                (
                    place._replace(host=f"[{address}]" if ":" in address else address) if address else place
                ).url,
                **tls,
                maxsize=_MAX_CONNECTIONS,
                timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=PATIENCE_SECONDS),
            )
        except ValueError:
            raise InputError("bad_url", f"{self.name} names no server.", "Write http://HOST:PORT.") from None
        self._path = parts.path.rstrip("/")
        self._headers = {"Host": place.netloc or "", "Content-Type": "application/json"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}".encode().decode("latin-1")
        self._always = {"collection": parse_qs(parts.query).get("collection", []), "redact": redact}

    def snapshot(self, scope: Scope | None = None) -> AbstractContextManager["Calls"]:
        return nullcontext(self.calls(scope or Scope()))

    def calls(self, scope: Scope, **options: object) -> "Calls":
        return Calls(self, {"path": scope.patterns, "since": scope.since, "until": scope.until, **options})

    def post(self, operation: str, body: dict[str, object]) -> Any:
        response = self._request(f"{self._path}/index/{operation}", json.dumps(self._always | body))
        try:
            reply = json.loads(response.data)
            if response.status == 200:
                return reply["result"], reply["notices"]
            code, message = reply["error"]["code"], reply["error"]["message"]
        except (ValueError, LookupError, TypeError):
            code, message = "not_found", ""
        raise self._failure(response.status, code, message)

    def _request(self, path: str, body: str, *, tries: int = 2) -> urllib3.BaseHTTPResponse:
        try:
            return self._host.urlopen("POST", path, body, self._headers, retries=False, redirect=False)
        except urllib3.exceptions.HTTPError as error:
            # A server may close an idle connection just as it is used again. No operation changes anything.
            if isinstance(error, urllib3.exceptions.ProtocolError) and tries > 1:
                return self._request(path, body, tries=tries - 1)
            cause = error.__cause__ or error.__context__ or error
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise RefusedError(
                    "untrusted_certificate",
                    f"The certificate of {self.name} is not trusted: {cause.verify_message.rstrip('.')}.",
                    "Use a name that it was issued for, and set SSL_CERT_FILE to its issuer's certificate.",
                ) from None
            raise UnreachableError.at(
                self.name, "it did not answer in time" if isinstance(cause, TimeoutError) else cause
            ) from None

    def _failure(self, status: int, code: str, message: str) -> RagctlError:
        if code == "index_unreachable" or (code == "not_found" and status >= 500):  # the latter from a proxy
            return UnreachableError.at(self.name, message or f"HTTP {status}")
        if code == "not_found":
            hint = "Run `ragctl serve --http` there, of this version or a later one."
            return RefusedError("no_index", f"{self.name} serves no index (HTTP {status}).", hint)
        if code == "invalid_api_key":
            return RefusedError(
                "login_refused",
                f"{self.name} wants another token.",
                "Set RAGCTL_TOKEN to the one that it was given, or that it printed as it started.",
            )
        return _ERRORS.get(status, RefusedError)(code, f"{self.name}: {message}")


@dataclass(frozen=True)
class Calls:
    """It is `Remote`, which says what each method gives."""

    index: HttpIndex
    options: dict[str, object]
    notices: dict[str, None] = field(default_factory=dict)  # the server's, as an ordered set

    def call(self, operation: str, **arguments: object) -> Any:
        result, notices = self.index.post(operation, self.options | {"arguments": arguments})
        self.notices.update(dict.fromkeys(notices))
        return result

    def embedder(self) -> EmbedderRecord | None:
        record = self.call("embedder")
        return EmbedderRecord(*record) if record else None

    def status(self) -> IndexStatus:
        return replace(status_from(self.call("status")), index=self.index.name)

    def file_status(self, path: str) -> FileStatus:
        return FileStatus(**self.call("file_status", path=path))

    def listed_files(self) -> list[ListedFile]:
        return [ListedFile(*file) for file in self.call("listed_files")]

    def fetch(self, ids: Iterable[int]) -> dict[int, Passage]:
        return {passage.id: passage for passage in map(passage_from_json, self.call("fetch", ids=list(ids)))}

    def passages_of(self, path: str) -> list[Passage]:
        return list(map(passage_from_json, self.call("passages_of", path=path)))

    def openings(self, words: Sequence[str], count: int) -> list[Passage]:
        return list(map(passage_from_json, self.call("openings", words=words, count=count)))

    def table_size(self, chunk_id: int) -> int:
        return int(self.call("table_size", chunk_id=chunk_id))

    def table(self, chunk_id: int) -> StoredRows:
        return StoredRows(*self.call("table", chunk_id=chunk_id))

    def first_rows(self, prefix: str) -> list[Passage]:
        return list(map(passage_from_json, self.call("first_rows", prefix=prefix)))
