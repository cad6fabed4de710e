"""Serves `query` and `ask` on a socket that only this user can open: a Unix socket, or a Windows named pipe."""

import logging
import os
import secrets
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from ragctl.client import GREETING, Warm, address_file
from ragctl.config import Settings
from ragctl.config.tokens import private_folder
from ragctl.contract import wire
from ragctl.contract.errors import BusyError, RagctlError
from ragctl.contract.events import drain
from ragctl.contract.timeline import CancelledError
from ragctl.server import Limits
from ragctl.server.dispatch import Dispatcher
from ragctl.service import Service

if TYPE_CHECKING:
    from ragctl.client import Channel

_MAX_SOCKET_PATH = 100  # macOS allows 104 bytes and Linux 108
_MAX_REQUEST_BYTES = 1 << 20
_BACKLOG = 64

_log = logging.getLogger(__name__)


@contextmanager
def serving(service: Service, dispatcher: Dispatcher | None = None) -> Iterator[str]:
    """Accept clients on other threads until the block ends, then let the requests under way finish."""
    dispatcher = dispatcher or Dispatcher(service, Limits())
    published = address_file(service.settings.home)
    private_folder(service.settings.home)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(published.with_name("lock"), timeout=0))
        except Timeout:
            raise BusyError(
                "busy",
                f"A server is already running for {service.settings.home}.",
                "Stop it, or set another RAGCTL_HOME.",
            ) from None
        address = stack.enter_context(_fresh_address(published.parent))
        listener = stack.enter_context(Listener(address, backlog=_BACKLOG))
        if sys.platform != "win32":
            os.chmod(address, 0o600)
        stopping = threading.Event()
        acceptor = threading.Thread(target=_accept, args=(listener, dispatcher, stopping), daemon=True)
        acceptor.start()
        published.write_bytes(os.fsencode(address))
        try:
            yield address
        finally:
            published.unlink(missing_ok=True)
            stopping.set()
            with suppress(OSError):
                Client(address).close()  # nothing else wakes a blocked `accept` on every system
                acceptor.join()


@contextmanager
def _fresh_address(folder: Path) -> Iterator[str]:
    if sys.platform == "win32":
        yield rf"\\.\pipe\ragctl-{secrets.token_hex(16)}"
    elif len(os.fsencode(folder / "socket")) <= _MAX_SOCKET_PATH:
        (folder / "socket").unlink(missing_ok=True)  # we hold the lock, so it is a dead server's
        yield str(folder / "socket")
    else:
        with tempfile.TemporaryDirectory(prefix="ragctl-") as private:
            yield os.path.join(private, "socket")


def _accept(listener: Listener, dispatcher: Dispatcher, stopping: threading.Event) -> None:
    handlers: list[threading.Thread] = []
    while not stopping.is_set():
        try:
            channel = listener.accept()
        except OSError:  # out of descriptors, say; waiting clients work alone
            stopping.wait(0.5)
            continue
        handlers = [handler for handler in handlers if handler.is_alive()]
        handlers.append(threading.Thread(target=_handle, args=(channel, dispatcher), daemon=True))
        handlers[-1].start()
    for handler in handlers:
        handler.join()


def _handle(channel: "Channel", dispatcher: Dispatcher) -> None:
    """One request. Closing the channel without a reply tells the client to work alone."""
    service = dispatcher.service
    gone, done = threading.Event(), threading.Event()

    def watch() -> None:
        # A client sends nothing after its request, so anything readable is the end of the connection.
        with suppress(OSError, EOFError):
            while not done.is_set() and not channel.poll(0.1):
                pass
        gone.set()

    with channel, suppress(OSError, EOFError, CancelledError):
        channel.send_bytes(GREETING)
        if not channel.poll(5) or not (
            accepted := _accepted(channel.recv_bytes(_MAX_REQUEST_BYTES), service)
        ):
            return
        settings, request = accepted
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            stream = dispatcher.run(request, gone, settings)
            channel.send_bytes(wire.dumps(drain(stream, lambda event: channel.send_bytes(wire.dumps(event)))))
        except RagctlError as error:
            channel.send_bytes(wire.dumps(error))
        except (OSError, CancelledError):
            raise
        except Exception as error:  # the client meets the same bug alone, and reports it in full
            _log.error("A request failed with %s.", type(error).__name__)
        finally:
            done.set()
            watcher.join()


def _accepted(data: bytes, service: Service) -> tuple[Settings, Warm] | None:
    try:
        values, request = wire.loads(data)
        settings = Settings(**values)
    except (ValueError, TypeError, LookupError, RagctlError):
        return None
    own = service.settings
    # A remote index is opened with credentials from the environment, and the client's may be other than ours.
    if (
        settings.provider != own.provider
        or settings.remote not in (None, own.remote)
        or not isinstance(request, Warm)
    ):
        return None
    return replace(settings, threads=own.threads, token=own.token), request
