"""`ragctl doctor`."""

from itertools import groupby

from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.terminal import counted, one_line, paint, say
from ragctl.contract.health import Check, Diagnosis, Verdict
from ragctl.contract.requests import DoctorRequest

_COLOURS = {Verdict.OK: "green", Verdict.ABSENT: None, Verdict.WARNING: "yellow", Verdict.BROKEN: "red"}
_PROBLEMS = (Verdict.WARNING, Verdict.BROKEN)


@with_session()
def doctor(
    session: Session,
) -> ExitCode:
    """Check the hardware, providers, models and index. Each problem comes with its remedy."""
    diagnosis = session.follow(session.service.run(DoctorRequest()))
    return session.finish(diagnosis, _render_problems if session.quiet else _render)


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
