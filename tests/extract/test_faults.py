"""Files that are misnamed, damaged, locked, too large, or not documents."""

import os
import random
import sys

import pytest

from ragctl.extract import Extractor, FailedError, Limits, SkippedError
from tests.documents import archive, compound_file, docx, epub, opendocument, pdf, xls, xlsx

NOISE = random.Random(0).randbytes(3000)
WHOLE = {
    "a.pdf": pdf(["Words"] * 9),
    "a.docx": docx(["Words"]),
    "a.xlsx": xlsx({"Words": [["a"]]}),
    "a.odt": opendocument("text", "<text:p>Words</text:p>"),
    "a.epub": epub(["Words"]),
    "a.rtf": rb"{\rtf1\ansi Words\par}",
}
DRM = {"META-INF/encryption.xml": '<encryption><CipherReference URI="book/part%200.xhtml"/></encryption>'}


def cases(*rows):
    return [pytest.param(*row, id=row[0]) for row in rows]


@pytest.mark.parametrize("original", WHOLE)
@pytest.mark.parametrize("name", ["a.txt", "a.pdf", "A.XLSX", "🙂"])
def test_contents_outrank_the_name(texts, original, name):
    assert "Words" in texts(name, WHOLE[original])


@pytest.mark.parametrize(
    ("name", "content", "last"),
    cases(
        ("page.pdf", "<!DOCTYPE html><p>Not found", "Not found"),
        ("notes.docx", "Only text", "Only text"),
        ("export.xls", "a\tb\nx\ty\n", "a: x; b: y"),
        ("about.md", "A PDF starts with %PDF-1.4", "A PDF starts with %PDF-1.4"),
        ("preamble.pdf", b"junk\n" + pdf(["Words"]), "Words"),
        (
            "1700000000.M1",
            "Return-Path: <a@b>\nFrom: a@b\nTo: c@d\nContent-Transfer-Encoding: base64\n\nSGk=\n",
            "Hi",
        ),
        ("old.txt", xls("Words", [["cell"]]), "cell"),
    ),
)
def test_misleading_files(texts, name, content, last):
    assert texts(name, content)[-1] == last


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8(texts):
    assert texts(os.fsdecode(b"caf\xe9.pdf"), pdf(["Words"])) == ["Words"]


@pytest.mark.parametrize("name", WHOLE)
@pytest.mark.parametrize("share", [0.5, 0.9])
def test_a_truncated_file_fails(read, name, share):
    with pytest.raises(FailedError, match="truncated"):
        read(name, WHOLE[name][: int(share * len(WHOLE[name]))])


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    cases(
        ("locked.pdf", pdf(["Words"], locked=True), "needs a password"),
        ("locked.docx", compound_file("EncryptedPackage"), "needs a password"),
        (
            "locked.xls",
            compound_file("Workbook", b"\x09\x08\x04\0\0\x06\x05\0\x2f\0\x06\0\x01\0\x01\0\x01\0"),
            "needs a password",
        ),
        ("locked.odt", opendocument("text", "", "<encryption-data/>"), "needs a password"),
        ("locked.epub", epub(["Words"], DRM), "locked by drm"),
        ("empty.pdf", b"", "truncated"),
        ("noise.pdf", NOISE, "damaged"),
        ("hollow.docx", archive({"a": "b"}), "damaged"),
        ("broken.docx", archive({"[Content_Types].xml": "<a/>", "word/document.xml": "<a"}), "damaged"),
        ("cut.xls", xls("Words", [["a"]])[:700], "damaged"),
        ("cut.ipynb", '{"cells": [', "truncated"),
        ("deep.json", "[" * 100_000, "nested too deeply"),
    ),
)
def test_a_failure_names_its_cause_and_the_next_file_is_read(read, texts, name, content, reason):
    with pytest.raises(FailedError) as failure:
        read(name, content)
    assert reason in failure.value.reason
    assert texts("next.pdf", pdf(["Words"])) == ["Words"]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    cases(
        ("noise.txt", NOISE, "not a document"),
        ("program", b"\x7fELF\2\1\1" + bytes(500), "not a document"),
        ("zeros", bytes(500), "not a document"),
        ("logo.svg", "<svg/>", "not a document"),
        ("backup.zip", archive({"a.bin": NOISE}), "an archive"),
        ("old.ppt", compound_file("PowerPoint Document"), "powerpoint 95 or older"),
    ),
)
def test_what_is_not_a_document_is_skipped(read, name, content, reason):
    with pytest.raises(SkippedError, match=reason):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    cases(
        ("big.txt", "x" * 20_001, "larger than the limit of 20,000 bytes"),
        ("bomb.docx", docx(["a" * 2_000_000]), "inflates past the limit of 1 MiB"),
        ("bomb.epub", epub(["a"], {"padding": "a" * 2_000_000}), "inflates past"),
        ("repeats.csv", f"{'n' * 200},{'m' * 200}\n" + "a,b\n" * 4000, "inflates past"),
    ),
)
def test_a_file_past_a_limit_is_skipped(write, name, content, reason):
    limits = Limits(max_bytes=20_000, max_inflated_bytes=1 << 20)
    with Extractor(limits) as extractor, pytest.raises(SkippedError, match=reason):
        list(extractor.blocks(write(name, content)))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no FIFOs")
def test_a_fifo_is_skipped_unopened(extractor, tmp_path):
    os.mkfifo(tmp_path / "pipe.txt")
    with pytest.raises(SkippedError, match="not a regular file"):
        list(extractor.blocks(tmp_path / "pipe.txt"))


def test_a_file_that_vanishes_before_the_worker_opens_it_is_an_os_error(extractor, write, monkeypatch):
    path = write("a.pdf", pdf(["Words"]))
    monkeypatch.setattr("ragctl.extract.extractor.require_ocr", lambda: path.unlink())
    with pytest.raises(FileNotFoundError):
        list(extractor.blocks(path, ocr=True))
