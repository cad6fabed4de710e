"""Logs as terminals and power cuts leave them."""

import gzip

import pytest

from ragctl.extract import FailedError, SkippedError


@pytest.mark.parametrize("name", ["a.log", "a.txt", "a.log.1"])
def test_colour_codes_are_not_text(texts, name):
    log = "\x1b]0;title\x07\x1b[1;32mINFO\x1b[0m café \x1b[31mfailed\x1b(B\x1b[m\x1b[K\n"
    assert texts(name, log) == ["INFO café failed"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("hole", [64, 600, 10_000])
def test_a_run_of_nuls_is_a_gap(texts, hole, encoding):
    log = "the pump in the café started\nstopp" + "\0" * hole + "restarted\n"
    assert texts("a.log", log.encode(encoding)) == ["the pump in the café started\nstopp restarted"]


@pytest.mark.parametrize("hole", [9, 4090, 4096, 100_000])
@pytest.mark.parametrize(
    ("name", "pack"), [("a.log", bytes), ("messages", bytes), ("a.log.2.gz", gzip.compress)]
)
def test_a_log_that_was_truncated_while_open(texts, hole, name, pack):
    log = "the café pump started\nand stopped"
    assert texts(name, pack(bytes(hole) + log.encode())) == [log]


@pytest.mark.parametrize("rest", [b"", bytes(range(256))])
def test_other_files_that_open_with_nuls_are_no_logs(read, rest):
    with pytest.raises(SkippedError, match="not a document"):
        read("a.img", bytes(10_000) + rest)


def test_a_pdf_whose_start_was_wiped_is_no_log(read):
    with pytest.raises(FailedError, match="damaged"):
        read("a.pdf", bytes(5000) + b"endobj\n%%EOF\n")
