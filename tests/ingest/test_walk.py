"""Which files are taken, and what is said of the others."""

import os
import sys

import pytest

from tests.documents import docx, pdf

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs FIFOs and symlinks")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("GUIDE.PDF", pdf(["marmot"])),
        ("🙂", b"marmot"),
        ("report.txt", docx(["marmot"])),
        ("with space [1].md", b"marmot"),
        pytest.param(
            os.fsdecode(b"caf\xe9.txt") if os.name == "posix" else "",
            b"marmot",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs raw bytes in names"),
        ),
    ],
    ids=["upper case", "emoji", "wrong extension", "brackets", "not UTF-8"],
)
def test_odd_names(name, content, put, docs, process):
    path = put(name, content)
    assert process("index", docs, "--keyword-only").code == 0
    assert process("query", "marmot", "--mode", "keyword", "--json").json["hits"][0]["path"] == str(path)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        (".secret.md", "hidden"),
        (".git/config", "hidden"),
        ("~$report.docx", "Office lock file"),
        ("debug.log", ".gitignore"),
        ("build/out.md", ".gitignore"),
        ("sub/draft.md", ".ragignore"),
        ("notes.tmp", "--exclude"),
        ("sub/kept.log", None),
        ("draft.md", None),
    ],
)
def test_status_names_the_rule_that_leaves_a_file_out(name, reason, cli, put, docs):
    put(".gitignore", "*.log\r\nbuild/\r\n\\\r\n".encode("utf-8-sig"))
    put("sub/.ragignore", "draft.md\n!kept.log\n")
    path = put(name, "text")
    cli("index", docs, "--exclude", "*.tmp", "--keyword-only")
    outcome = cli("status", path, "--json")
    assert (outcome.code, outcome.json["indexed"]) == ((1, False) if reason else (0, True))
    assert (reason or "") in (outcome.json["reason"] or "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_an_ignore_file_holds_in_any_encoding_and_locale(encoding, process, put, docs):
    put(".ragignore", "résumé.md\r\n".encode(encoding))
    put("résumé.md", "private")
    put("kept.md", "public")
    in_ascii = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert process("index", docs, "--dry-run", "--json", env=in_ascii).json["added"] == 1


def test_status_of_files_that_no_rule_explains(cli, pump, put, tmp_path):
    (tmp_path / "outside.md").write_text("text")
    assert "outside every root" in cli("status", tmp_path / "outside.md").out
    assert "does not exist" in cli("status", tmp_path / "missing.md").out
    assert "no run has reached it" in cli("status", put("new.md", "text")).out


def test_the_ignore_files_of_the_repository_above_count(cli, put, docs):
    put(".git/HEAD", ""), put(".gitignore", "*.log\nignored/\n")
    put("sub/a.log", "x"), put("sub/a.md", "x"), put("ignored/b.md", "x")
    assert cli("index", docs / "sub", docs / "ignored", "--json").json["added"] == 2


def test_an_index_inside_its_root_does_not_index_itself(cli, put, docs):
    put("a.md", "text")
    for _ in range(2):
        result = cli("index", docs, "--index", docs / "index", "--json").json
    assert (result["unchanged"], result["skipped"]) == (1, [])


@posix_only
def test_fifos_loops_and_broken_links_are_skipped_with_the_reason(cli, put, docs, tmp_path):
    put("a.md", "text")
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared" / "b.md").write_text("more")
    os.mkfifo(docs / "pipe")
    for name, target in {
        "loop": docs,
        "self": "self",
        "broken": "nowhere",
        "out": tmp_path / "shared",
    }.items():
        (docs / name).symlink_to(target)
    (tmp_path / "shared" / "back").symlink_to(docs)
    outcome = cli("index", docs, "--follow-links", "--json")
    reasons = {os.path.basename(problem["path"]): problem["reason"] for problem in outcome.json["skipped"]}
    assert (outcome.code, outcome.json["added"]) == (0, 2)
    assert "FIFO" in reasons.pop("pipe")
    assert reasons == {"broken": "a broken symlink"} | dict.fromkeys(
        ("loop", "self", "back"), "a symlink loop"
    )


def test_a_file_past_the_limit_is_skipped_and_taken_once_the_limit_allows(cli, put, docs, home):
    put("big.txt", "word " * 300_000)
    (home / "config.toml").write_text("max_file_mb = 1")
    assert "1 MiB" in cli("index", docs, "--keyword-only", "--json").json["skipped"][0]["reason"]
    (home / "config.toml").unlink()
    assert cli("index", "--keyword-only", "--json").json["added"] == 1


def test_a_huge_single_line_is_indexed_to_its_last_word(cli, put, docs, tmp_path, monkeypatch):
    monkeypatch.setenv("RAGCTL_MODELS", str(tmp_path / "none"))
    put("line.txt", "some ordinary words " * 250_000 + "zyzzyva")
    cli("index", docs, "--keyword-only")
    hit = cli("query", "zyzzyva", "--mode", "keyword", "--json").json["hits"][0]
    assert (hit["lines"], hit["text"].endswith("zyzzyva")) == ([1, 1], True)
