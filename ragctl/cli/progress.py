"""A progress bar with rate and time left, on stderr."""

from rich.console import Console
from rich.progress import BarColumn, ProgressColumn, Task, TaskID, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Display
from rich.text import Text

from ragctl.cli.terminal import one_line
from ragctl.contract.events import Progress


class _Amount(ProgressColumn):
    def render(self, task: Task) -> Text:
        scale, unit = (1e6, "MB") if task.fields["unit"] == "bytes" else (1, task.fields["unit"])
        total = f"/{task.total / scale:,.0f}" if task.total else ""
        speed = (task.speed or 0) / scale
        rate = "" if not speed else f", {speed:,.1f}/s" if speed >= 0.1 else f", {60 * speed:.1f}/min"
        return Text(f"{task.completed / scale:,.0f}{total} {unit}{rate}")


class ProgressBar:
    def __init__(self) -> None:
        self._display = Display(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            _Amount(),
            TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=4,
            speed_estimate_period=300,  # a document may take half a minute
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._showing: tuple[str, TaskID] | None = None

    def show(self, event: Progress) -> None:
        if self._showing is None or self._showing[0] != event.stage:
            self.hide()
            task = self._display.add_task(one_line(event.stage), total=event.total, unit=event.unit)
            self._showing = event.stage, task
        self._display.update(self._showing[1], completed=event.done, total=event.total)
        self._display.start()

    def pause(self) -> None:
        """Clears the line, and keeps the rate from which the time left is worked out."""
        self._display.stop()

    def hide(self) -> None:
        if self._showing:
            self._display.stop()
            self._display.remove_task(self._showing[1])
            self._showing = None
