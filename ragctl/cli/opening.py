"""Opens a source where it was cited: text in the user's editor, a PDF at its page, the rest in its own program."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import webbrowser
from collections.abc import Sequence
from pathlib import Path

import typer

from ragctl.cli.sources import is_pdf, uri_of
from ragctl.cli.terminal import is_interactive, one_line, tell
from ragctl.contract.results import Citation, Hit

# How each editor is told a line. The many that are not here take vi's +LINE.
_AT_LINE = {
    **dict.fromkeys(("code", "code-insiders", "codium", "cursor"), ("--goto", "{path}:{line}")),
    **dict.fromkeys(("subl", "zed", "hx", "helix"), ("{path}:{line}",)),
    **dict.fromkeys(("kate", "mate", "idea", "pycharm"), ("--line", "{line}", "{path}")),
    "notepad++": ("-n{line}", "{path}"),
    "notepad": ("{path}",),
}
_PAGE_FLAGS = {"evince": "--page-index", "papers": "--page-index", "okular": "--page", "zathura": "--page"}
# To "open" anything else, such as a script, may be to run it.
_DOCUMENTS = """csv doc docx eml epub htm html jpeg jpg md msg odp ods odt pdf png ppsx pptx rtf tif tiff tsv txt
    xls xlsb xlsx"""
_READ_BY_CMD = re.compile(r"[&|<>^%!]")  # in the arguments of a batch file, which `code` is on Windows


def open_first(sources: Sequence[Hit | Citation]) -> None:
    """The answer stands even if its source cannot be opened, so that earns only a warning."""
    try:
        for source in sources[:1]:
            _open(source.path, source.lines[0] if source.lines else None, source.page)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        tell(one_line(f"Cannot open {sources[0].path}: {reason}."), label="warning")


def _open(path: str, line: int | None, page: int | None) -> None:
    os.stat(path)
    if line and (editor := _editor()):
        arguments = _AT_LINE.get(Path(editor[0]).stem.lower(), ("+{line}", "{path}"))
        _edit(editor, [argument.format(path=path, line=line) for argument in arguments])
    elif not _has_desktop():
        raise OSError("there is no desktop" + ", and EDITOR is not set" * bool(line))
    elif page and is_pdf(path):
        _view(path, page)
    elif typer.launch(path, locate=Path(path).suffix[1:].lower() not in _DOCUMENTS.split()):
        raise OSError("no program opens it")


def _editor() -> list[str]:
    if not (chosen := os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        return ["less"] if is_interactive(sys.stdout) and shutil.which("less") else []
    return [word.strip('"') for word in shlex.split(chosen, posix=sys.platform != "win32")]


def _edit(editor: list[str], arguments: list[str]) -> None:
    if not (program := shutil.which(editor[0])):
        raise OSError(f"the editor, {editor[0]}, is not on the PATH")
    if program.lower().endswith((".cmd", ".bat")) and _READ_BY_CMD.search(" ".join(arguments)):
        raise OSError(f"{editor[0]} would read its name as a command")
    # Where stdout is a script's to read, the editor draws on stderr.
    screen = None if is_interactive(sys.stdout) else 2
    # Where the question was piped in, the terminal's keys are still to be had from stderr.
    keys = 2 if sys.platform != "win32" and not os.isatty(0) and os.isatty(2) else None
    if code := subprocess.call([program, *editor[1:], *arguments], stdin=keys, stdout=screen):
        raise OSError(f"{editor[0]} exited with {code}")


def _view(path: str, page: int) -> None:
    """A system's default viewer cannot be told a page. These can, and so can a browser."""
    if viewer := next(filter(shutil.which, _PAGE_FLAGS), None):
        null = subprocess.DEVNULL
        command = [viewer, f"{_PAGE_FLAGS[viewer]}={page}", path]
        subprocess.Popen(command, stdin=null, stdout=null, stderr=null, start_new_session=True)
    elif not webbrowser.open(uri_of(path, page)):
        raise OSError("there is no PDF viewer or browser")


def _has_desktop() -> bool:
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
