"""Runs a request on the warm server, if one is there. It imports neither numpy nor onnxruntime."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ragctl.config import Settings
from ragctl.contract import VERSION
from ragctl.contract.errors import PartialError, RagctlError
from ragctl.contract.events import Event, Stream
from ragctl.contract.requests import AskRequest, QueryRequest, SummarizeRequest
from ragctl.contract.results import Statement

if TYPE_CHECKING:
    from multiprocessing.connection import _ConnectionBase

    Channel = _ConnectionBase[Any, Any]

Warm = QueryRequest | AskRequest | SummarizeRequest  # the requests that gain from loaded models

# Sent before anything else and compared as bytes, so that any two versions can tell that they differ.
GREETING = f"ragctl {VERSION}".encode()
_GREETING_SECONDS = 2.0


def address_file(home: Path) -> Path:
    return home / "server" / "address"


def run(settings: Settings, request: Warm, alone: Callable[[], Stream[Any]]) -> Stream[Any]:
    """The server's stream, or that of `alone` when there is no server, or it declines, or it dies in time."""
    channel = connect(settings.home)
    if channel is not None:
        with channel:
            result = yield from _exchange(channel, settings, request)
        if result is not None:
            return result
    return (yield from alone())


def connect(home: Path) -> "Channel | None":
    try:
        address = os.fsdecode(address_file(home).read_bytes())
        # Questions go only to a server of this same user.
        if sys.platform != "win32" and os.stat(address).st_uid != os.getuid():
            return None
        from multiprocessing.connection import Client

        channel = Client(address)
    except (OSError, ValueError):  # no server, or the leftovers of one that was killed
        return None
    with suppress(OSError, EOFError):
        if channel.poll(_GREETING_SECONDS) and channel.recv_bytes() == GREETING:
            return channel
    channel.close()
    return None


def _exchange(channel: "Channel", settings: Settings, request: Warm) -> Stream[Any]:
    from ragctl.contract import wire

    answer_started = False
    try:
        channel.send_bytes(wire.dumps([vars(settings), request]))
        while True:
            while not channel.poll(0.2):  # on Windows a wait with no timeout does not see Ctrl-C
                pass
            message = wire.loads(channel.recv_bytes())
            if isinstance(message, RagctlError):
                raise message
            if not isinstance(message, Event):
                return message
            answer_started |= isinstance(message, Statement)
            yield message
    except (OSError, EOFError) as error:
        if answer_started:
            raise PartialError("server_lost", "The server stopped in mid-answer.", "Ask again.") from error
        return None
