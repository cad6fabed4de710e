"""Connections to PostgreSQL for threaded code, and what each failure means to the user.

The driver is asyncpg, for its licence. It finds passwords where libpq does, and can give up on a silent server.
"""

import asyncio
import socket
import ssl
import weakref
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from threading import Thread
from typing import Any, TypeVar

from ragctl.contract.errors import (
    InputError,
    PartialError,
    RagctlError,
    RefusedError,
    UnreachableError,
    missing_extra,
)
from ragctl.contract.urls import without_passwords
from ragctl.host.interruptible import result_of
from ragctl.store.postgres.parameters import Parameters
from ragctl.store.postgres.schema import SCHEMA_NAME

try:
    import asyncpg
except ImportError as error:
    raise missing_extra("postgres", "An index in PostgreSQL") from error

_MAX_CONNECTIONS = 8

_Result = TypeVar("_Result")


class Connection:
    def __init__(self, driver: Any) -> None:
        self._driver = driver

    @property
    def is_private(self) -> bool:
        """Whether it leaves under TLS or by a Unix socket. The server knows only of a pooler's link to it."""
        has_tls = _transport(self._driver).get_extra_info("ssl_object") is not None
        return has_tls or not _tcp_socket(self._driver)

    def rows(self, query: str, *parameters: object) -> list[Any]:
        found: list[Any] = _run(partial(self._driver.fetch, query, *parameters))
        return found

    def value(self, query: str, *parameters: object) -> Any:
        return _run(partial(self._driver.fetchval, query, *parameters))

    def execute(self, statements: str, *parameters: object) -> None:
        """With no parameters, several statements share one round trip."""
        _run(partial(self._driver.execute, statements, *parameters))

    def copy(self, table: str, rows: Iterable[Sequence[object]], schema: str = SCHEMA_NAME) -> None:
        _run(partial(self._driver.copy_records_to_table, table, records=rows, schema_name=schema))

    def send_as_bytes(self, schema: str, type_: str) -> None:
        """Values of this type are then given in its binary form."""
        _run(
            partial(
                self._driver.set_type_codec,
                type_,
                schema=schema,
                encoder=bytes,
                decoder=bytes,
                format="binary",
            )
        )


class Server:
    def __init__(self, url: str, *, patience: float | None) -> None:
        """`patience` is how many seconds a statement may take."""
        self.name = without_passwords(url)
        self._patience = patience
        try:
            parameters = Parameters(url)
        except (ValueError, OSError) as error:
            raise self._bad_url(str(error)) from None

        async def tune(driver: Any) -> None:
            if link := _tcp_socket(driver):
                parameters.tune(link)

        self._pool: Any = _run(
            lambda: asyncpg.create_pool(
                parameters.dsn,
                ssl=parameters.tls,
                timeout=parameters.timeout,
                min_size=0,
                max_size=_MAX_CONNECTIONS,
                command_timeout=patience,
                statement_cache_size=0,  # behind a pooler, named statements would be left to other clients
                init=tune,
                reset=lambda _: asyncio.sleep(0),  # a reader sets nothing beyond its transaction
            )
        )
        self.close = weakref.finalize(self, _loop().call_soon_threadsafe, self._pool.terminate)

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """A transaction that is still open at the end is rolled back, and nobody waits for that."""
        with self._explained():
            driver = _run(partial(self._pool.acquire, timeout=self._patience))
            try:
                yield Connection(driver)
            except BaseException:  # a statement may still be running
                asyncio.run_coroutine_threadsafe(self._release(driver, is_sound=False), _loop())
                raise
            asyncio.run_coroutine_threadsafe(self._release(driver, is_sound=True), _loop())

    async def _release(self, driver: Any, *, is_sound: bool) -> None:
        try:
            if is_sound:
                await driver.execute("ROLLBACK")
            else:
                driver.terminate()
        finally:
            await self._pool.release(driver, timeout=self._patience)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except _DriverError as error:
            raise self._explanation(error.args[0]) from None

    def _explanation(self, error: Exception) -> RagctlError:
        state = getattr(error, "sqlstate", None) or ""
        said = without_passwords(str(getattr(error, "message", None) or error)).rstrip(".")
        if isinstance(error, ssl.SSLCertVerificationError):
            return RefusedError(
                "untrusted_certificate",
                f"The certificate of {self.name} is not trusted: {error.verify_message.rstrip('.')}.",
                "Use the host name that it was made for, and add its authority to the URL as sslrootcert=FILE.",
            )
        if isinstance(error, ValueError | LookupError) and not state:
            return self._bad_url(said)
        if not state or state.startswith(("08", "57P", "53300")):
            return UnreachableError.at(
                self.name, "it did not answer in time" if isinstance(error, TimeoutError) else said
            )
        if state.startswith("53"):
            return PartialError(
                "database_full", f"{self.name}: {said}.", "Make room on the server and run again."
            )
        if state in ("3F000", "42P01"):
            return no_index(self.name)
        if state.startswith("28"):
            hint = "Give the password in PGPASSWORD or ~/.pgpass."
            return RefusedError("login_refused", f"{self.name}: {said}.", hint)
        hint = {
            "42501": f"A reader needs SELECT on the tables in the schema {SCHEMA_NAME}, and a publisher must own them.",
            "42704": "Each role needs USAGE on the schema that pgvector is installed in.",
            "3D000": "Create that database, and publish to it.",
        }.get(state, "The server's log may say more.")
        return RefusedError("database_error", f"{self.name}: {said}.", hint)

    def _bad_url(self, reason: str) -> InputError:
        return InputError(
            "bad_url", f"{self.name} cannot be used: {reason}.", "See PostgreSQL's connection URIs."
        )


def no_index(name: str) -> RefusedError:
    return RefusedError("no_index", f"There is no index at {name}.", "Put one there with: ragctl publish URL")


def _transport(driver: Any) -> Any:
    return driver._transport  # asyncpg has no public way to it


def _tcp_socket(driver: Any) -> Any:
    link = _transport(driver).get_extra_info("socket")
    return link if link.family in (socket.AF_INET, socket.AF_INET6) else None


class _DriverError(Exception):
    """Tells the driver's OSError or ValueError from one that the caller meets between statements."""


def _run(call: Callable[[], Awaitable[_Result]]) -> _Result:
    async def on_the_loop() -> _Result:
        try:
            return await call()
        except Exception as error:
            raise _DriverError(error) from None

    running = asyncio.run_coroutine_threadsafe(on_the_loop(), _loop())
    try:
        return result_of(running)
    finally:
        running.cancel()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """On a thread of its own, since the caller's may be running a loop already."""
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="ragctl-postgres", daemon=True).start()
    return loop
