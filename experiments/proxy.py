"""A TCP proxy on loopback that holds back what passes through it, as a long link does."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

_PIECE_BYTES = 1 << 16


class Proxy:
    def __init__(self, upstream: tuple[str, int]) -> None:
        self.round_trip = 0.0  # in seconds; it may be changed at any time
        self.port = 0
        self._upstream = upstream

    async def relay(self, client_reader: asyncio.StreamReader, client_writer: asyncio.StreamWriter) -> None:
        writers = [client_writer]
        try:
            with suppress(OSError, asyncio.CancelledError):
                reader, writer = await asyncio.open_connection(*self._upstream)
                writers.append(writer)
                await asyncio.gather(
                    self._forward(client_reader, writer), self._forward(reader, client_writer)
                )
        finally:
            for each in writers:
                each.transport.abort()

    async def _forward(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        """Each piece is late by half a round trip, however many are on their way."""
        loop, on_the_way = asyncio.get_running_loop(), asyncio.Queue[tuple[float, bytes]]()

        async def receive() -> None:
            piece = b" "
            while piece:
                piece = await source.read(_PIECE_BYTES)
                on_the_way.put_nowait((loop.time() + self.round_trip / 2, piece))

        async def deliver() -> None:
            while True:
                due, piece = await on_the_way.get()
                await asyncio.sleep(due - loop.time())
                if not piece:
                    return sink.close()
                sink.write(piece)

        await asyncio.gather(receive(), deliver())


@contextmanager
def delaying(upstream: tuple[str, int]) -> Iterator[Proxy]:
    """When the block ends, every connection through it is cut."""
    proxy, loop = Proxy(upstream), asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(proxy.relay, "127.0.0.1", 0))
    proxy.port = server.sockets[0].getsockname()[1]
    thread = Thread(target=loop.run_forever, name="ragctl-proxy", daemon=True)
    thread.start()

    async def cut() -> None:
        server.close()
        relays = asyncio.all_tasks() - {asyncio.current_task()}
        for task in relays:
            task.cancel()
        await asyncio.gather(*relays, return_exceptions=True)

    try:
        yield proxy
    finally:
        asyncio.run_coroutine_threadsafe(cut(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
