"""`ragctl doctor`."""

from itertools import groupby

from ragctl.cli import options
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session
from ragctl.cli.terminal import counted, one_line, paint, say
from ragctl.config import load_settings
from ragctl.contract.health import Check, Diagnosis, Verdict

_COLOURS = {Verdict.OK: "green", Verdict.ABSENT: None, Verdict.WARNING: "yellow", Verdict.BROKEN: "red"}
_PROBLEMS = (Verdict.WARNING, Verdict.BROKEN)


def doctor(
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    index: options.Index = None,
    threads: options.Threads = None,
    provider: options.Provider = None,
    offline: options.Offline = None,
) -> ExitCode:
    """Check the hardware, providers, models and index, and say how to mend what is wrong."""
    from ragctl.service.doctor import diagnose

    settings = load_settings(index=index, threads=threads, provider=provider, offline=offline)
    session = Session(settings, as_json=as_json, quiet=quiet)
    diagnosis = session.follow(diagnose(session.service))
    session.finish(diagnosis, _render_problems if quiet else _render)
    return ExitCode.DONE if diagnosis.healthy else ExitCode.REFUSED


def _render(diagnosis: Diagnosis) -> None:
    _list(diagnosis.checks)
    verdicts = [check.verdict for check in diagnosis.checks]
    broken, warnings = verdicts.count(Verdict.BROKEN), verdicts.count(Verdict.WARNING)
    summary = [f"{broken or 'Nothing is'} broken"] + [counted(warnings, "warning")] * bool(warnings)
    say(f"\n{'; '.join(summary)}.")


def _render_problems(diagnosis: Diagnosis) -> None:
    _list([check for check in diagnosis.checks if check.verdict in _PROBLEMS])


def _list(checks: list[Check]) -> None:
    for area, group in groupby(checks, lambda check: check.area):
        say(paint(area, bold=True))
        rows = list(group)
        width = max(len(check.subject) for check in rows)
        for check in rows:
            verdict = paint(f"{check.verdict:7}", fg=_COLOURS[check.verdict])
            say(f"  {verdict}  {one_line(check.subject):{width}}  {one_line(check.detail)}")
            if check.remedy:
                say(f"  {'':7}  {'':{width}}  {paint(one_line(check.remedy), dim=True)}")
