"""No search confirms what `redact` hides, and after the next run no index or bundle holds it."""

import json
import subprocess

import pytest

from ragctl import Ragctl
from ragctl.ingest import commit
from ragctl.store.location import Location
from ragctl.store.records import digest_of
from ragctl.store.sqlite.reader import Index
from ragctl.text.guard import Guard
from tests.conftest import RAGCTL
from tests.store.raw import traces, vectors_with

PATTERN = r"(?<=password is )\w+-\d+"
SECRET = "quetzal-4471"
MARKS = [b"uetzal", b"l-4471"]


@pytest.fixture
def redact(home):
    return lambda *patterns: (home / "config.toml").write_text(f"redact = {json.dumps(patterns)}")


@pytest.fixture
def vault(put, docs, cli):
    put("many.md", "".join(f"# Part {n}\n\nThe valve {n} has no password.\n\n" for n in range(12)))
    path = put("vault.txt", f"The vault password is {SECRET} until spring.\n")
    cli("index", docs)
    return path


def texts(cli, *query):
    return [hit["text"] for hit in cli("query", *query, "--mode", "keyword", "--json").json["hits"]]


@pytest.mark.parametrize("collections", [["a"], ["a", "b"]], ids=["alone", "pooled"])
def test_a_right_guess_finds_what_it_would_if_it_were_wrong(collections, put, docs, home, redact):
    """Two indexes differ in nothing but the secret, so no search may tell them apart."""
    put("many.md", "".join(f"# Part {n}\n\nThe valve {n} has no password.\n\n" for n in range(12)))
    guesses = (
        "quetzal",
        "quetzals",
        "quetzel",
        SECRET,
        f'"{SECRET}"',
        "quetzal4471",
        f"vault password is {SECRET}",
    )
    seen = []
    for secret in (SECRET, "axolotl-9083"):
        put("vault.txt", f"The vault password is {secret} until spring.")
        redact()
        for name in collections:
            with Ragctl(collections=[name]) as rag:
                rag.index(docs)
        redact(PATTERN)
        with Ragctl(collections=collections) as rag:
            results = [
                rag.query(guess, mode=mode, k=20)
                for guess in guesses
                for mode in ("keyword", "vector", "hybrid")
            ]
        seen.append([(r.corrections, [(hit.text, round(hit.score, 4)) for hit in r.hits]) for r in results])
    assert seen[0] == seen[1]
    assert "is [redacted] until" in str(seen[0])


def test_nothing_else_that_a_store_tells_gives_it_away(vault, index_folder):
    def told(*patterns):
        with Index(Location(index_folder), Guard(redact=patterns)).snapshot() as snapshot:
            return [
                snapshot.frequency("quetzal", 10),
                len(snapshot.sample(["quetzal"], 10)),
                len(snapshot.openings(["quetzal"], 10)),
                len(list(snapshot.containing("tzal-44"))) + len(list(snapshot.containing(SECRET))),
                len(snapshot.distinct_vectors()[0]) - 12,
            ], snapshot.version()

    (plain, version), (hidden, other_version) = told(), told(PATTERN)
    assert (plain, hidden, version != other_version) == ([1] * 5, [0] * 5, True)


def test_the_next_run_erases_it_and_lifting_the_pattern_reads_it_again(vault, redact, cli, index_folder):
    marks = [*MARKS, *vectors_with(index_folder, SECRET)]
    redact(PATTERN)
    assert "`ragctl index` erases" in cli("query", "valve").err
    result = cli("index", "--json").json
    assert (result["embedded"], result["pending"], traces(index_folder, marks)) == (1, 0, [])
    assert (texts(cli, "spring"), cli("query", "valve").err) == (
        ["The vault password is [redacted] until spring."],
        "",
    )
    redact()
    result = cli("index", "--json").json
    assert (result["updated"], result["unchanged"], texts(cli, SECRET)) == (1, 1, [vault.read_text().strip()])


def test_a_pattern_that_overlaps_an_older_one_is_matched_against_the_file(vault, redact, cli):
    for patterns in (["quetzal"], ["quetzal", SECRET]):
        redact(*patterns)
        cli("index")
    assert texts(cli, "spring") == ["The vault password is [redacted] until spring."]


@pytest.mark.parametrize("large", [False, True])
def test_a_new_file_is_never_stored_as_it_is(large, put, docs, redact, index_folder, monkeypatch):
    monkeypatch.setattr(commit, "_LARGE_BYTES", 1 if large else 1 << 20)
    put("a.md", f"# Door {SECRET}\n\n| door | code |\n|--|--|\n| front | {SECRET} |\n| back | none |\n")
    redact(SECRET, "dact")  # the second matches the mark, which must stay as it is
    held = []
    with Ragctl() as rag:
        rag.index(docs, on_event=lambda _: held.append(traces(index_folder, [*MARKS, b"front"])))
        assert rag.query("front", mode="keyword").hits[0].text.endswith("door: front; code: [redacted]")
    assert {mark for found in held for mark in found} == {b"front"}


def test_it_is_erased_from_a_root_that_the_run_cannot_reach(vault, docs, redact, cli, index_folder, tmp_path):
    docs.rename(tmp_path / "unmounted")
    (tmp_path / "other.txt").write_text("A note.")
    redact(PATTERN)
    assert cli("index", tmp_path / "other.txt").code == 0
    assert (traces(index_folder, MARKS), len(texts(cli, "spring"))) == ([], 1)


def test_a_row_that_is_hidden_whole_stays_in_its_table(put, docs, redact, cli, index_folder):
    path = put("pay.csv", "Name,Pay\nAda,5\nBo,7\nCy,9\n")
    redact("Name: Bo.*")
    cli("index", docs)
    with Index(Location(index_folder)).snapshot() as snapshot:
        rows = snapshot.table(snapshot.passages_of(str(path))[0].id)
        assert rows.texts[1] == ["5", "[redacted]", "9"]


def test_a_bundle_is_redacted_before_the_index_is(vault, redact, cli, index_folder, tmp_path):
    marks = [*MARKS, *vectors_with(index_folder, SECRET), digest_of(vault)]
    redact(PATTERN)
    assert "go without vectors" in cli("bundle", "create", tmp_path / "b.zip", "--no-models").err
    assert (traces(tmp_path / "b.zip", marks), traces(index_folder, marks)) == ([], marks)
    redact()
    cli("bundle", "install", tmp_path / "b.zip", "--index", tmp_path / "far")
    assert texts(cli, "spring", "--index", tmp_path / "far") == [
        "The vault password is [redacted] until spring."
    ]


def test_a_watcher_that_is_older_than_the_pattern_obeys_it(vault, put, redact, cli):
    with subprocess.Popen(
        [*RAGCTL, "index", "--watch", "--keyword-only", "--json"], stdout=subprocess.PIPE
    ) as watcher:
        try:
            watcher.stdout.readline()
            redact(PATTERN)
            put("gate.txt", f"The gate password is {SECRET} too.")
            assert json.loads(watcher.stdout.readline())["added"] == 1
        finally:
            watcher.terminate()
    redact()
    assert (texts(cli, SECRET), len(texts(cli, "gate spring"))) == ([], 2)
