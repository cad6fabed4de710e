"""A reader needs neither the right to write nor free space, and leaves nothing behind."""

import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from ragctl import BusyError
from ragctl.store.location import Location
from ragctl.store.sqlite.reader import Index
from ragctl.store.sqlite.writer import writing
from tests.conftest import RAGCTL


@pytest.fixture(params=["read-only folder", "read-only file", "full disk"])
def hinder(request, index_folder, monkeypatch):
    """Permissions do not bind root, so the questions about them are answered here."""

    def hinder():
        if request.param == "full disk":
            usage = shutil.disk_usage(index_folder)._replace(free=0)
            monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
        else:
            closed = index_folder / ("" if "folder" in request.param else "index.sqlite")
            access = os.access
            monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != closed and access(path, mode))

    return hinder


def test_it_makes_no_file(pump, hinder, index_folder, cli):
    before = sorted(os.listdir(index_folder))
    hinder()
    with Index(Location(index_folder)).snapshot() as snapshot:
        assert (snapshot.count_files(), sorted(os.listdir(index_folder))) == (1, before)
    assert [cli(*command).code for command in (["query", "frost"], ["status"])] == [0, 0]
    assert sorted(os.listdir(index_folder)) == before


def test_it_sees_what_a_writer_has_only_in_its_log(pump, hinder, index_folder):
    with writing(Location(index_folder)) as writer:
        writer.remove_file(str(pump))
        hinder()
        with Index(Location(index_folder)).snapshot() as snapshot:
            assert snapshot.count_files() == 0


def test_it_notices_a_writer_that_came_meanwhile(pump, hinder, index_folder):
    def read_during_a_write():
        with Index(Location(index_folder)).snapshot(), writing(Location(index_folder)) as writer:
            writer.remove_file(str(pump))

    os.utime(index_folder / "index.sqlite", (0, 0))  # file times are coarse
    hinder()
    with pytest.raises(BusyError, match="changed while"):
        read_during_a_write()


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on file size")
def test_a_quota_does_not_stop_it(pump):
    import resource

    done = subprocess.run(
        [*RAGCTL, "query", "frost", "--mode", "keyword"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
    )
    assert (done.returncode, b"first frost" in done.stdout) == (0, True)


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
def test_the_writer_frees_side_files_that_another_reader_left_read_only(pump, index_folder, monkeypatch):
    left = index_folder / "index.sqlite-shm"
    left.touch(0o400)
    monkeypatch.setattr(
        os, "access", lambda path, _: os.path.exists(path) and os.stat(path).st_mode & stat.S_IWUSR
    )
    with writing(Location(index_folder)):
        assert stat.S_IMODE(left.stat().st_mode) == 0o600
