"""`ragctl collections`."""

from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.terminal import local_time, say_table, tell
from ragctl.contract.browsing import Collection, CollectionsResult
from ragctl.contract.requests import CollectionsRequest


@with_session(without=("index", "threads", "provider"))
def collections(session: Session) -> ExitCode:
    """List the named indexes. A star marks the one that is used without --collection."""
    return session.finish(session.run(CollectionsRequest()), _render)


def _render(result: CollectionsResult) -> None:
    if result.collections:
        say_table([["collection", "files", "chunks", "embedder", "last run"], *map(_row, result.collections)])
    else:
        tell("There is none yet. Make one with: ragctl index PATH --collection NAME")


def _row(collection: Collection) -> list[str]:
    name = collection.name + " *" * collection.current
    if collection.problem:
        return [name, "-", "-", "-", collection.problem]
    last_run = local_time(collection.indexed_at) if collection.indexed_at else "none finished"
    return [
        name,
        f"{collection.files:,}",
        f"{collection.chunks:,}",
        collection.embedder or "none yet",
        last_run,
    ]
