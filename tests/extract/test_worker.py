"""The worker process, made to misbehave by a stand-in for the RTF library that runs what a file says."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import islice, repeat

import psutil
import pytest

from ragctl.contract.blocks import Block, Kind
from ragctl.extract import Extractor, FailedError, Limits
from ragctl.extract.sandbox import worker
from tests.documents import archive, pdf

PID = "result = os.getpid()"
MANY_ROWS = "a,b\n" + "x,y\n" * 50_000
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and locks")


@pytest.fixture
def script(tmp_path, write, monkeypatch):
    library = tmp_path / "site" / "striprtf"
    library.mkdir(parents=True)
    (library / "__init__.py").touch()
    (library / "striprtf.py").write_text(
        "import os, re, time\n"
        "remove_pict_groups = str\n"
        "def rtf_to_text(text, **_):\n"
        "    exec(text[7:-1], globals())\n"
        "    return str(globals().get('result'))\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(library.parent), prepend=os.pathsep)
    return lambda code: write("script.rtf", rf"{{\rtf1 {code}}}")


def words(extractor, path):
    return " ".join(block.text for block in extractor.blocks(path))


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(
    ("code", "limits", "reason"),
    [
        ("re.match('(a*)*b', 'a' * 99)", Limits(seconds=1), "timed out after 1 seconds"),
        ("os.abort()", Limits(), "crashed"),
        (
            "held = b'x' * (200 << 20); time.sleep(99)",
            Limits(memory_bytes=150 << 20),
            "more than 150 MiB of memory",
        ),
    ],
)
def test_the_run_outlives_a_reader_that_hangs_crashes_or_balloons(script, code, limits, reason):
    with Extractor(limits) as extractor:
        with pytest.raises(FailedError, match=reason):
            words(extractor, script(code))
        assert words(extractor, script("result = 'fine'")) == "fine"


def test_one_worker_is_reused_and_ends_with_the_context(script):
    with Extractor() as extractor:
        pid = words(extractor, script(PID))
        assert words(extractor, script(PID)) == pid != str(os.getpid())
    wait_until(lambda: has_ended(int(pid)))


def test_a_worker_that_dies_while_idle_costs_no_file(script):
    with Extractor() as extractor:
        pid = int(words(extractor, script(PID)))
        psutil.Process(pid).kill()
        wait_until(lambda: not psutil.pid_exists(pid))
        assert words(extractor, script("result = 'fine'")) == "fine"


def test_a_slow_consumer_does_not_use_up_the_time(write):
    with Extractor(Limits(seconds=1.5)) as extractor:
        blocks = extractor.blocks(write("a.csv", "a,b\n" + f"x,{'y' * 999}\n" * 500))
        next(blocks)
        time.sleep(2)
        assert len(list(blocks)) == 499


def test_each_member_has_the_whole_time(script, write):
    slow = script("time.sleep(0.5); result = 'fine'").read_bytes()
    path = write("a.zip", archive({f"{n}.rtf": slow for n in range(8)}))
    with Extractor(Limits(seconds=3)) as extractor:
        assert words(extractor, path).count("fine") == 8


def test_a_long_sheet_keeps_restarting_the_clock():
    endless = repeat(Block(Kind.ROW, "x" * 99, page=1))
    assert [reply[0] for reply in islice(worker._batches(endless, 1 << 20), 5)] == ["blocks"] * 5


def test_an_abandoned_file_does_not_leak_into_the_next(extractor, write):
    closed, left_open = (extractor.blocks(write(name, MANY_ROWS)) for name in ("a.csv", "b.csv"))
    next(closed)
    closed.close()
    next(left_open)
    assert words(extractor, write("c.pdf", pdf(["Words"]))) == "Words"
    assert next(left_open).lines == (3, 3)


def test_what_a_library_prints_goes_nowhere(script, capfd):
    with Extractor() as extractor:
        assert words(extractor, script("os.write(1, b'a'); os.write(2, b'b'); result = 'fine'")) == "fine"
    assert capfd.readouterr() == ("", "")


def test_the_working_directory_is_not_imported_from(write, tmp_path, monkeypatch):
    write("json.py", "raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".", prepend=os.pathsep)
    with Extractor() as extractor:
        assert words(extractor, write("a.csv", "a,b\nx,y").relative_to(tmp_path)) == "a: x; b: y"


@pytest.mark.parametrize(
    "code", ["import not_installed", pytest.param("os.kill(os.getpid(), 15)", marks=posix_only)]
)
def test_a_broken_installation_or_a_shutdown_is_not_the_files_fault(script, code):
    with Extractor() as extractor, pytest.raises(OSError, match=r"cannot load|interrupted"):
        words(extractor, script(code))


@posix_only
def test_the_worker_holds_none_of_the_parents_locks(script, tmp_path):
    import fcntl

    with Extractor() as extractor:
        with (tmp_path / "lock").open("w") as lock:
            os.set_inheritable(lock.fileno(), True)
            fcntl.flock(lock, fcntl.LOCK_EX)
            words(extractor, script(PID))
        with (tmp_path / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


@posix_only
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_stuck_worker_goes_quietly_with_its_parent(script, write, name):
    report = write("pid", "")
    stall = "re.match('(a*)*b', 'a' * 99)" if sys.platform == "linux" else "time.sleep(99)"
    path = script(f"open({str(report)!r}, 'wb', 0).write(b'%d' % os.getpid()); {stall}")
    program = write(
        "unguarded.py",
        "import contextlib, pathlib, signal, sys\n"
        "from ragctl.extract import Extractor\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "with contextlib.suppress(KeyboardInterrupt), Extractor() as extractor:\n"
        "    list(extractor.blocks(pathlib.Path(sys.argv[1])))\n",
    )
    with subprocess.Popen(
        [sys.executable, program, path], stderr=subprocess.PIPE, start_new_session=True
    ) as parent:
        wait_until(report.read_text)
        os.killpg(parent.pid, getattr(signal, name))
        assert parent.communicate()[1] == b""
    wait_until(lambda: has_ended(int(report.read_text())))


def test_plain_text_needs_no_worker_and_no_format_library(write):
    program = (
        "import pathlib, sys; from ragctl.extract import Extractor;"
        "list(Extractor().blocks(pathlib.Path(sys.argv[1]))); print(*sys.modules)"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", program, write("a.txt", "Café")], text=True
    ).split()
    assert not {"psutil", "pypdfium2", "markdown_it", "selectolax", "numpy", "PIL"} & set(loaded)
