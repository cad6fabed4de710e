"""`ragctl files`."""

from functools import partial

from ragctl.cli import options
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.sources import linked
from ragctl.cli.terminal import paint, say, tell
from ragctl.contract.browsing import FilesResult
from ragctl.contract.requests import FilesRequest


@with_session(without=("threads", "provider"), several=True)
def files(
    session: Session,
    path: options.PathFilter = None,
    since: options.Since = None,
    until: options.Until = None,
) -> ExitCode:
    """List the indexed files. Each line has a file's date, its number of chunks and its path."""
    result = session.run(FilesRequest(options.path_filter(path), since=since, until=until))
    return session.finish(result, partial(_render, several=session.reads_several))


def _render(result: FilesResult, *, several: bool) -> None:
    """No header, and the path last, so that `wc`, `sort` and `cut` can read it."""
    if not result.files:
        tell("No indexed file matches.")
        return
    digits = len(str(max(file.chunks for file in result.files)))
    width = max(len(file.collection or "") for file in result.files)
    lines = []
    for file in result.files:
        collection = paint(f"{file.collection or '':{width}}  ", fg="magenta") if several else ""
        lines.append(f"{file.date:10}  {file.chunks:{digits}}  {collection}{linked(file.path)}")
    say("\n".join(lines))
