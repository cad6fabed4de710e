"""`ragctl publish`."""

from typing import Annotated

from typer import Argument, Option

from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.terminal import counted, say, tell
from ragctl.contract.requests import PublishRequest
from ragctl.contract.results import PublishResult


@with_session(without=("threads", "provider"))
def publish(
    session: Session,
    url: Annotated[str, Argument(metavar="URL", help="postgresql://USER@HOST/DATABASE")],
    wait: Annotated[bool, Option("--wait", help="Wait for another run instead of exiting 4.")] = False,
    allow_mass_delete: Annotated[
        bool, Option("--allow-mass-delete", help="Go on even if most of the published files would go.")
    ] = False,
) -> ExitCode:
    """Copy the index to PostgreSQL. Only what changed is sent, and readers see all of it at once."""
    result = session.run(PublishRequest(url, wait, allow_mass_delete))
    return session.finish(result, (lambda _: None) if session.quiet else _render)


def _render(result: PublishResult) -> None:
    if result.pending:
        tell(f"{counted(result.pending, 'chunk')} had no vector yet. Run `ragctl index`, and publish again.")
    say(
        f"Files: {result.added} added, {result.updated} updated, {result.removed} removed, "
        f"{result.unchanged} unchanged. Chunks: {result.chunks}, of which {result.sent} sent now."
    )
