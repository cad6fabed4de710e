"""Compressed files, and zip and tar archives."""

import bz2
import gzip
import io
import lzma
import tarfile
from functools import partial

import pytest

from ragctl.extract import Extractor, FailedError, Limits, SkippedError
from ragctl.extract.embedded import Member, archive_blocks
from ragctl.extract.limits import MAX_MEMBERS, MAX_NESTING
from ragctl.extract.registry import Options
from tests.documents import archive, docx, pdf


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_reads_as_the_file_inside(read, suffix, module):
    text = b"# Watchdog\n\nIt fires after 45 seconds.\n"
    blocks = read(f"a.md.{suffix}", module.compress(text))
    assert blocks == read("a.md", text)
    assert blocks[-1].lines == (3, 3)


def test_members_stand_under_their_paths_and_a_bad_one_costs_nothing(read):
    members = {
        "word/documents/a.md": "# Plan\n\nDig.",
        "__MACOSX/a.md": "junk",
        "b/.env": "hidden",
        "program": bytes(500),
        "cut.docx": docx(["Lost"])[:200],
        "inner.zip": archive({"c.docx": docx(["Plant."])}),
    }
    blocks = read("a.zip", archive(members))
    assert [(block.title or block.text, block.level) for block in blocks if block.kind != "date"] == [
        ("word/documents/a.md", 1),
        ("Plan", 2),
        ("Dig.", 0),
        ("cut.docx", 1),
        ("truncated or damaged (cut.docx)", 0),
        ("inner.zip", 1),
        ("c.docx", 2),
        ("Plant.", 0),
    ]
    assert not any(block.lines for block in blocks)


def test_a_members_date_does_not_pass_to_the_next(outline):
    found = outline("a.zip", archive({"a.eml": "Date: 5 Mar 2031 09:00 +0000\n\nHi.", "b.txt": "Later."}))
    assert [text for kind, text in found if kind == "date"] == ["", "2031-03-05T09:00:00+00:00", ""]


def test_a_member_that_is_too_large_is_reported(monkeypatch):
    monkeypatch.setattr("ragctl.extract.embedded.MAX_MEMBER_BYTES", 100)
    members = [Member(f"{size}.txt", partial(io.BytesIO, b"a" * size)) for size in (100, 101)]
    *_, last = archive_blocks(members, Options(False, None, 1 << 20))
    assert last[:2] == ("unread", "inflates past the limit of 100 bytes (101.txt)")


def test_a_date_alone_is_no_document(read):
    with pytest.raises(SkippedError, match="without documents"):
        read("a.zip", archive({"a.html": '<meta name="date" content="2031-03-05">'}))


def test_a_compressed_tar(texts):
    out, entry = io.BytesIO(), tarfile.TarInfo("./docs/a.txt")
    entry.size = 4
    with tarfile.open(fileobj=out, mode="w:gz") as packed:
        packed.addfile(entry, io.BytesIO(b"Dig."))
    assert texts("a.tgz", out.getvalue()) == ["", "docs/a.txt", "Dig."]


def nested(depth):
    return archive({"a.zip": nested(depth - 1)} if depth > 1 else {"a.txt": "Deep."})


def test_the_deepest_archive_allowed(texts):
    assert texts("a.zip", nested(MAX_NESTING))[-1] == "Deep."


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("deep.zip", lambda: nested(MAX_NESTING + 1), "nested deeper than the limit of 4"),
        ("many.zip", lambda: archive(dict.fromkeys(map(str, range(MAX_MEMBERS + 1)), "")), "10,000 files"),
        ("large.zip", lambda: archive({"a.txt": " " * 2_000_000}), "limit of 1 MiB"),
        ("large.gz", lambda: gzip.compress(b" " * 2_000_000), "limit of 1 MiB"),
        (
            "sum.zip",
            lambda: archive({f"{n}.gz": gzip.compress(b" " * 600_000) for n in "ab"}),
            "limit of 1 MiB",
        ),
        ("program.jar", lambda: archive({"a.txt": "Licence"}), "not a document"),
    ],
)
def test_an_archive_past_a_limit_is_skipped(write, name, make, reason):
    with (
        Extractor(Limits(max_inflated_bytes=1 << 20)) as extractor,
        pytest.raises(SkippedError, match=reason),
    ):
        list(extractor.blocks(write(name, make())))


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.txt.gz", gzip.compress(b"Words " * 99, mtime=0)[:-12], "truncated"),
        ("a.zip", archive({"a.txt": "Words"})[:-30], "truncated"),
        ("a.zip", archive({"a.pdf": pdf(["Words"], locked=True)}), r"needs a password \(a.pdf\)"),
    ],
    ids=["gzip", "zip", "locked"],
)
def test_an_archive_with_nothing_readable_says_why(read, name, content, reason):
    with pytest.raises(FailedError, match=reason):
        read(name, content)
