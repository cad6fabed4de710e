"""`ragctl index`."""

import gc
import signal
from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from ragctl.cli import completion
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.terminal import counted, one_line, prompt_passphrase, say, say_json, tell
from ragctl.config import load_settings, passphrase_from
from ragctl.contract.errors import RagctlError
from ragctl.contract.events import Notice
from ragctl.contract.requests import IndexRequest
from ragctl.contract.results import FileProblem, IndexResult

_MAX_LISTED_SKIPS = 10


@with_session()
def index(
    session: Session,
    paths: Annotated[list[str] | None, Argument(metavar="PATH", help="Folders or files to add.")] = None,
    watch: Annotated[
        bool, Option("--watch", help="Keep running, and index each change as it happens.")
    ] = False,
    keyword_only: Annotated[
        bool, Option("--keyword-only", help="Stop before embedding; needs no model.")
    ] = False,
    max_time: Annotated[
        float | None, Option(metavar="SECONDS", help="Stop after this long; the next run resumes.")
    ] = None,
    include: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Only matching files. Adds to those remembered.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Skip matching files. Adds to those remembered.")
    ] = None,
    clear_filters: Annotated[
        bool, Option("--clear-filters", help="Drop the remembered --include and --exclude patterns.")
    ] = False,
    follow_links: Annotated[
        bool | None,
        Option("--follow-links/--no-follow-links", help="Follow links that leave the root. Remembered."),
    ] = None,
    include_secrets: Annotated[
        bool | None,
        Option("--include-secrets/--no-include-secrets", help="Read keys and credential files. Remembered."),
    ] = None,
    ocr: Annotated[bool | None, Option("--ocr/--no-ocr", help="Read scans and images. Remembered.")] = None,
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="The encoding of text that is not Unicode. Remembered; 'auto' clears."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count what would change, and change nothing.")
    ] = False,
    forget: Annotated[
        list[str] | None, Option(metavar="PATH", help="Remove a root and its files from the index.")
    ] = None,
    allow_mass_delete: Annotated[
        bool,
        Option("--allow-mass-delete", help="Go on even if a root is missing or most of it has vanished."),
    ] = False,
    wait: Annotated[bool, Option("--wait", help="Wait for another run instead of exiting 4.")] = False,
    rebuild: Annotated[bool, Option("--rebuild", help="Read and embed everything again.")] = False,
    embedder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The embedder; changing it takes --rebuild.",
            autocompletion=completion.models("embedder"),
        ),
    ] = None,
    move_root: Annotated[
        tuple[str, str] | None,
        Option(metavar="OLD NEW", help="Point a root at a new place, keeping its vectors."),
    ] = None,
    encrypt: Annotated[
        bool, Option("--encrypt", help="Encrypt the index with the passphrase in RAGCTL_KEY.")
    ] = False,
    rekey: Annotated[
        bool, Option("--rekey", help="Change the passphrase to the one in RAGCTL_NEW_KEY.")
    ] = False,
    purge: Annotated[
        bool, Option("--purge", help="Afterwards, write the whole index afresh, and delete damaged copies.")
    ] = False,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Read and embed on the workers of this Dask scheduler.")
    ] = None,
) -> ExitCode:
    """Bring the index up to date. With no PATH, refresh the folders it remembers."""
    request = IndexRequest(
        paths=tuple(paths or ()),
        keyword_only=keyword_only,
        max_time=max_time,
        include=tuple(include) if include else None,
        exclude=tuple(exclude) if exclude else None,
        clear_filters=clear_filters,
        follow_links=follow_links,
        include_secrets=include_secrets,
        ocr=ocr,
        encoding=encoding,
        dry_run=dry_run,
        forget=tuple(forget or ()),
        allow_mass_delete=allow_mass_delete,
        wait=wait,
        rebuild=rebuild,
        embedder=embedder,
        encrypt=encrypt,
        new_key=(passphrase_from("RAGCTL_NEW_KEY") or prompt_passphrase("New passphrase", confirm=True))
        if rekey
        else None,
        purge=purge,
        move_root=move_root,
        cluster=cluster,
    )
    if watch:
        return _watch(session, request)
    return session.finish(session.run(request), lambda result: _render(result, session.quiet))


class _Terminated(KeyboardInterrupt):
    """SIGTERM unwinds as Ctrl-C does, but is how a service is meant to end."""


def _terminate(*_: object) -> None:
    raise _Terminated


def _watch(session: Session, request: IndexRequest) -> ExitCode:
    before = signal.signal(signal.SIGTERM, _terminate)
    try:
        with suppress(_Terminated):
            session.unlocked(lambda: _report_changes(session, request), confirm=request.encrypt)
    finally:
        signal.signal(signal.SIGTERM, before)
    # The signal may come between the opening of a connection and its `with`, which would leave the side files.
    gc.collect()
    return ExitCode.DONE


def _report_changes(session: Session, request: IndexRequest) -> None:
    from ragctl.ingest.watch import Watch
    from ragctl.service import findings
    from ragctl.text.guard import Guard

    def read_guard() -> Guard:
        return Guard(redact=load_settings(home=session.settings.home).redact)

    told: set[FileProblem] = set()
    watch = Watch(session.service.index_run(request), session.follow, read_guard)
    with closing(watch.outcomes()) as outcomes:
        for outcome in outcomes:
            if isinstance(outcome, IndexResult) and outcome.removed:
                findings.sweep(session.service)
            if isinstance(outcome, Notice):
                if outcome.warning or not session.quiet:
                    tell(outcome.message, label="warning" if outcome.warning else "")
            elif session.as_json:
                say_json(outcome)
            elif isinstance(outcome, RagctlError):
                tell(f"{outcome.message}\n{outcome.hint} Still watching.", label="warning")
            else:
                failed = [problem for problem in outcome.failed if problem not in told]
                skipped = [problem for problem in outcome.skipped if problem not in told]
                told.update(failed, skipped)
                # What a run leaves, the next takes up at once.
                _render(
                    replace(outcome, failed=failed, skipped=skipped, deferred=0, pending=0), session.quiet
                )


def _render(result: IndexResult, quiet: bool) -> None:
    if quiet and not result.partial:
        return
    for problem in result.failed:
        tell(one_line(f"{problem.path}: {problem.reason}"), label="failed", colour="red")
    if result.deferred or (result.pending and not result.dry_run):
        tell(
            f"Left for a later run: {counted(result.deferred, 'file')} to read, "
            f"{counted(result.pending, 'chunk')} to embed."
        )
    if quiet:
        return
    if len(result.skipped) <= _MAX_LISTED_SKIPS:
        for problem in result.skipped:
            tell(one_line(f"{problem.path}: {problem.reason}"), label="skipped")
    else:
        for reason, count in Counter(problem.reason for problem in result.skipped).most_common(
            _MAX_LISTED_SKIPS
        ):
            tell(one_line(f"{counted(count, 'file')}: {reason}"), label="skipped")
        tell("--json names them all.")
    files = f"{result.added} added, {result.updated} updated, {result.removed} removed, {result.unchanged} unchanged"
    if result.dry_run:
        say(f"Dry run: {files}.")
    else:
        say(f"Files: {files}. Chunks: {result.chunks}, of which {result.embedded} embedded now.")
