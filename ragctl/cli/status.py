"""`ragctl status`."""

from typing import Annotated

from typer import Argument

from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.terminal import counted, local_time, one_line, say
from ragctl.contract.requests import StatusRequest
from ragctl.contract.results import FileStatus, IndexStatus, RootStatus


@with_session(without=("threads", "provider"))
def status(
    session: Session,
    file: Annotated[str | None, Argument(metavar="FILE", help="A file to ask about.")] = None,
) -> ExitCode:
    """Show what the index holds. With FILE, say whether it is indexed and if not, why."""
    return session.finish(session.run(StatusRequest(file)), _render_index if file is None else _render_file)


def _render_index(status: IndexStatus) -> None:
    last_run = local_time(status.indexed_at) if status.indexed_at else "none finished"
    rows = [
        (
            "index",
            f"{status.index} (format {status.format}, {status.bytes / 1e6:,.1f} MB{', encrypted' * status.encrypted})",
        ),
        ("last run", last_run),
        ("embedder", status.embedder or "none yet"),
        (
            "files",
            f"{status.files:,} indexed, {len(status.failed):,} failed, {len(status.skipped):,} skipped",
        ),
        ("chunks", f"{status.chunks:,}, {status.pending:,} without a vector"),
        *(("root", _describe(root)) for root in status.roots),
        *(("failed", f"{problem.path}: {problem.reason}") for problem in status.failed),
    ]
    for label, value in rows:
        say(f"{label:9} {one_line(value)}")


def _describe(root: RootStatus) -> str:
    flags = [f"--include {pattern}" for pattern in root.include] + [
        f"--exclude {pattern}" for pattern in root.exclude
    ]
    flags += ["--ocr"] * root.ocr + [f"--encoding {root.encoding}"] * bool(root.encoding)
    flags += ["--follow-links"] * root.follow_links + ["--include-secrets"] * root.include_secrets
    return " ".join([root.path, *flags])


def _render_file(status: FileStatus) -> None:
    facts = [f"indexed, {counted(status.chunks, 'chunk')}" if status.indexed else "not indexed"]
    facts += [f"{status.pending} without a vector"] * bool(status.pending)
    facts += ["changed since it was indexed"] * status.stale
    say(one_line(f"{status.path}: {'; '.join(filter(None, [*facts, status.reason]))}"))
