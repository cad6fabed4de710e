"""The HTTP routes that show what is indexed: collections, files, passages in their context, and original files."""

from dataclasses import asdict
from functools import partial
from threading import Event
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ragctl.contract import requests
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Stream
from ragctl.server import originals
from ragctl.server.dispatch import Dispatcher
from ragctl.server.offer import offered_collections, require_offered
from ragctl.server.relay import Relay
from ragctl.server.replies import Json, json_response
from ragctl.service import Service


class Browsing:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._service = dispatcher.service

    def table(self) -> list[Route]:
        return [
            Route("/collections", self.collections),
            Route("/files", self.files),
            Route("/passages/{id}", self.passage),
            Route("/rows/{id}", self.rows),
            Route("/originals/{id}", self.original),
        ]

    async def collections(self, _: Request) -> Response:
        return json_response(
            {"collections": await Relay(partial(self._dispatcher.admit, "read", _described)).result()}
        )

    async def files(self, request: Request) -> Response:
        given = request.query_params
        path, names = tuple(given.getlist("path")), tuple(given.getlist("collection"))
        asked = requests.FilesRequest(path, names, given.get("since"), given.get("until"))
        return json_response(asdict(await self._run(asked, *names)))

    async def passage(self, request: Request) -> Response:
        given = request.query_params
        try:
            around = int(given.get("around", requests.PassageRequest.around))
        except ValueError:
            raise InputError("bad_option", "around is not a whole number.") from None
        asked = requests.PassageRequest(request.path_params["id"], given.get("collection"), around)
        return json_response(asdict(await self._run(asked, asked.collection)))

    async def rows(self, request: Request) -> Response:
        asked = requests.RowsRequest(request.path_params["id"], request.query_params.get("collection"))
        return json_response(vars(await self._run(asked, asked.collection)))

    async def original(self, request: Request) -> Response:
        asked = requests.OriginalRequest(request.path_params["id"], request.query_params.get("collection"))
        found = await self._run(asked, asked.collection)
        return await run_in_threadpool(originals.file_response, found.path)

    async def _run(self, asked: requests.Request, *collections: str | None) -> Any:
        require_offered(self._service.settings, collections)
        return await Relay(partial(self._dispatcher.run, asked)).result()


def _described(service: Service, cancelled: Event) -> Stream[list[Json]]:
    """An index that has yet to be made is offered too, as an empty one."""
    described = []
    for name in offered_collections(service.settings):
        about: Json = {"name": name, "current": True, "files": 0, "problem": None}
        try:
            status = yield from service.in_collections([name] if name else []).run(
                requests.StatusRequest(), cancelled
            )
            about["files"] = status.files
        except RefusedError as error:
            about["problem"] = None if error.code == "no_index" else str(error)
        described.append(about)
    return described
