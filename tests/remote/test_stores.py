"""What every store must give its readers."""

import os
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest

from ragctl import Ragctl
from ragctl.config import load_settings
from ragctl.service import Service
from ragctl.store.postgres import reader
from ragctl.store.scope import Scope
from ragctl.store.vectors import exact
from tests.conftest import PUMP

FILES = {
    "manuals/pump 2024-03-01.md": PUMP,
    "manuals/fan 2026-05-31.md": "# Fan\n\nThe fan's switch is max_rpm.\n\n# Café\n\nThe valves of the fan stick.\n",
    "copies/one.txt": "Error E-417 means that the seal leaks.",
    "copies/two.txt": "Error E-417 means that the seal leaks.",
    "rooms.csv": "Room,Seats\nElm,30\nAsh,4\nOak,12\n",
    "東京.txt": "東京都の水道局はポンプを点検する。",
    "o'brien; DROP TABLE.txt": "It's a back\\slash, 100% & more | less.",
}
searchable = pytest.mark.parametrize("kind", ["sqlite", "postgres"], indirect=True)


@pytest.fixture(params=["sqlite", "postgres", "http"])
def kind(request):
    return request.param


@pytest.fixture
def store(kind, request, home, put, docs):
    url = request.getfixturevalue("database") if kind == "postgres" else None
    for name, content in FILES.items():
        os.utime(put(name, content), (1_600_000_000, 1_600_000_000))
    with Ragctl() as rag, ExitStack() as stack:
        rag.index(docs)
        if url:
            rag.publish(url)
        elif kind == "http":
            url = str(request.getfixturevalue("serve")().base_url)
        service = Service(load_settings(index=url))
        stack.callback(service.close)
        yield service.store


@pytest.fixture
def whole(store):
    with store.snapshot() as snapshot:
        yield snapshot


def names(snapshot, ids):
    found = snapshot.fetch(ids)
    return [os.path.basename(found[id_].path) for id_ in ids]


def test_a_document_comes_whole_and_in_order(whole, docs):
    passages = whole.passages_of(str(docs / "manuals/pump 2024-03-01.md"))
    assert [passage.chunk.heading for passage in passages] == ["Pressure", "Priming", "Storage"]
    assert np.diff([passage.id for passage in passages]).tolist() == [1, 1]
    assert {(passage.date[:10], passage.dated_by_author) for passage in passages} == {("2024-03-01", True)}
    assert whole.fetch([passages[1].id, 10**12]) == {passages[1].id: passages[1]}
    assert whole.passages_of(str(docs / "none.md")) == []


def test_every_field_of_every_passage_is_as_indexed(whole, docs):
    with Service(load_settings()).local.snapshot() as local:
        assert sorted(whole.listed_files()) == sorted(local.listed_files())
        assert whole.embedder() == local.embedder()
        for name in FILES:
            theirs, ours = (
                [replace(passage, id=0, collection=None) for passage in each.passages_of(str(docs / name))]
                for each in (whole, local)
            )
            assert theirs == ours != []


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        (Scope(("*.csv",)), ["rooms.csv"]),
        (Scope(("copies/",)), ["one.txt", "two.txt"]),
        (Scope(since="2026"), ["fan 2026-05-31.md"]),
        (Scope(("manuals/",), until="2024-03"), ["pump 2024-03-01.md"]),
        (Scope(("nothing",)), []),
    ],
)
def test_a_scope_hides_the_rest(scope, expected, store, whole):
    every = [file.path for file in whole.listed_files()]
    with store.snapshot(scope) as snapshot:
        assert sorted(os.path.basename(file.path) for file in snapshot.listed_files()) == expected
        assert sorted(os.path.basename(passage.path) for passage in snapshot.openings([], 99)) == expected
        assert sorted(os.path.basename(path) for path in every if snapshot.passages_of(path)) == expected


def test_a_table_is_read_from_any_of_its_rows(whole, docs):
    last = whole.passages_of(str(docs / "rooms.csv"))[-1].id
    assert whole.table_size(last) == 3
    assert whole.table(last).texts == [["Elm", "Ash", "Oak"], ["30", "4", "12"]]
    (first,) = whole.first_rows(str(docs))
    assert (first.id, first.chunk.record.table.types[1].holds) == (last - 2, "number")
    assert whole.first_rows(str(docs / "elsewhere")) == []


def test_openings_are_those_of_the_matching_documents(whole):
    assert [passage.chunk.heading for passage in whole.openings(["aquila"], 5)] == ["Pressure"]


@searchable
@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("sticking", ["fan 2026-05-31.md"]),
        ("cafe", ["fan 2026-05-31.md"]),
        ("leak", ["one.txt", "two.txt"]),
        ("水道", ["東京.txt"]),
        ("水", ["東京.txt"]),
        ("brien", ["o'brien; DROP TABLE.txt"]),
        ("zebra", []),
    ],
)
def test_keywords_match_stems_accents_scripts_and_names(word, expected, whole):
    assert sorted(names(whole, list(whole.keyword([word], 10)))) == expected


@searchable
def test_keyword_scores_are_those_of_fts5(whole):
    words = ["valve", "frost", "seal", "fan"]
    with Service(load_settings()).local.snapshot() as local:
        expected = local.keyword(words, 10)
        assert sorted(names(whole, list(whole.keyword(words, 10)))) == sorted(names(local, list(expected)))
    assert list(whole.keyword(words, 10).values()) == pytest.approx(list(expected.values()))


@searchable
@pytest.mark.parametrize(
    ("literal", "count"), [("max_rpm", 1), ("e-417", 2), ("E 417", 0), ("back\\slash", 1), ("It's", 1)]
)
def test_a_literal_is_found_with_its_punctuation(literal, count, whole):
    assert len(list(whole.containing(literal))) == count


@searchable
def test_counts_samples_copies_and_names(whole, docs):
    assert (whole.frequency("seal", 9), whole.frequency("seal", 1), whole.frequency(None, 99)) == (2, 1, 12)
    assert ["Halvorsen" in text for text in whole.sample(["halvorsen"], 5)] == [True]
    (one,) = whole.passages_of(str(docs / "copies/one.txt"))
    assert list(whole.copies(one).values()) == [str(docs / "copies/two.txt")]
    assert (whole.has_file_named("ROOMS.csv"), whole.has_file_named("r%.csv")) == (True, False)


@searchable
@pytest.mark.parametrize("expansion", [None, 64])
def test_the_nearest_vectors_are_those_of_an_exact_search(expansion, whole):
    ids, vectors = whole.distinct_vectors()
    assert len(ids) == 11
    query = (vectors[3] / np.linalg.norm(vectors[3])).astype(np.float32)
    found = whole.nearest(query, 12, expansion)
    assert [found[id_] for id_ in ids] == pytest.approx(exact.cosines(vectors, query).tolist(), abs=2e-3)


@searchable
@pytest.mark.parametrize("scanned_scope", [0, exact.MAX_SCANNED_SCOPE])
def test_a_scope_acts_before_the_nearest_are_chosen(scanned_scope, store, whole, monkeypatch):
    for module in (exact, reader):
        monkeypatch.setattr(module, "MAX_SCANNED_SCOPE", scanned_scope)
    query = np.ones(whole.embedder().dimensions, np.float32)
    with store.snapshot(Scope(("*.csv",))) as snapshot:
        assert (
            names(snapshot, list(snapshot.nearest(query / np.linalg.norm(query), 3, 4))) == ["rooms.csv"] * 3
        )
