"""Logs as terminals and power cuts leave them."""

import io
import tarfile

import pytest

from ragctl.extract import SkippedError


@pytest.mark.parametrize("name", ["a.log", "a.txt", "a.log.1"])
def test_colour_codes_are_not_text(texts, name):
    log = "\x1b]0;title\x07\x1b[1;32mINFO\x1b[0m café \x1b[31mfailed\x1b(B\x1b[m\x1b[K\n"
    assert texts(name, log) == ["INFO café failed"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("hole", [9, 600, 10_000])
def test_a_run_of_nuls_is_a_gap(texts, hole, encoding):
    log = "the pump in the café started\nstopp" + "\0" * hole + "restarted\n"
    assert texts("a.log", log.encode(encoding)) == ["the pump in the café started\nstopp restarted"]


def test_an_archive_padded_with_nuls_is_no_log(read):
    packed, member = io.BytesIO(), tarfile.TarInfo("a.txt")
    member.size = 6
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(member, io.BytesIO(b"words\n"))
    with pytest.raises(SkippedError):
        read("a.bin", packed.getvalue())
