"""`query --private`."""

import json

import numpy as np
import pytest

from ragctl.store.http import HttpIndex

scheme = pytest.importorskip("ragctl.search.private.scheme")


@pytest.fixture
def url(put, docs, cli, serve):
    for number in range(4):
        put(f"{number}.md", "".join(f"# Part {n}\n\nw{n} pump w{n * 7 % 31} {number}\n\n" for n in range(80)))
    put("copy.md", (docs / "0.md").read_text())
    cli("index", docs)
    return serve().base_url


@pytest.fixture
def sent(monkeypatch):
    calls, post = [], HttpIndex.post
    monkeypatch.setattr(HttpIndex, "post", lambda index, *call: calls.append(call) or post(index, *call))
    return calls


@pytest.mark.parametrize(("count", "dimensions"), [(1, 8), (300, 30), (257, 384)])
def test_the_products_are_within_the_stated_error_at_the_extremes(count, dimensions):
    random = np.random.default_rng(0)
    query = random.choice([-1, 1], dimensions).astype(np.float32) / np.float32(np.sqrt(dimensions))
    vectors = random.integers(-127, 128, (count, dimensions), np.int8)
    vectors[0], vectors[-1] = np.sign(query) * 127, np.sign(query) * -127
    asker = scheme.Asker(query)
    products = asker.products(scheme.Scorer(vectors).products(asker.encrypted()), count)
    errors = abs(products - vectors @ query.astype(np.float64)) / np.linalg.norm(
        vectors.astype(float), axis=1
    )
    assert errors.max() <= asker.error + 1e-9 < 0.01


@pytest.mark.parametrize("text", ["w3 pump", "something else entirely"])
def test_the_top_ten_are_those_of_an_exact_search(text, url, cli):
    private = cli("query", text, "-k", 10, "--private", "--json", "--index", url).json["hits"]
    exact = cli("query", text, "-k", 10, "--mode", "vector", "--json").json["hits"]
    own = {"score": 0, "collection": None}
    assert [hit | own for hit in private] == [hit | own for hit in exact]
    assert [hit["score"] for hit in private] == pytest.approx([hit["score"] for hit in exact], abs=1e-4)


def test_the_server_gets_fresh_ciphertexts_and_bucket_numbers(url, cli, sent):
    for _ in range(2):
        assert cli("query", "Halvorsen's pump", "-k", 1, "--private", "--index", url).code == 0
    assert [operation for operation, _ in sent] == ["embedder", "private_scores", "private_buckets"] * 2
    assert "Halvorsen" not in json.dumps(sent)
    assert not set(sent[1][1]["arguments"]["query"]) & set(sent[4][1]["arguments"]["query"])
    asked = sent[2][1]["arguments"]
    assert set(asked) == {"version", "buckets"}
    entries = HttpIndex(str(url), None, ()).post("private_buckets", {"arguments": asked | {"buckets": [0]}})[
        0
    ]
    assert len(entries) >= 64
    assert len({entry["passage"]["path"] for entry in entries}) >= 4


def test_it_follows_the_index(url, cli, put, docs):
    private = ("query", "a new note", "-k", 1, "--private", "--index", url)
    assert "new.txt" not in cli(*private).out
    cli("index", put("new.txt", "a new note"))
    assert "new.txt" in cli(*private).out


def test_past_the_limit_it_refuses(url, cli, monkeypatch):
    monkeypatch.setattr("ragctl.search.private.server.MAX_CHUNKS", 100)
    assert (
        cli("query", "pump", "--private", "--json", "--index", url).json["error"]["code"] == "index_too_large"
    )


@pytest.mark.parametrize("option", [("--mode", "keyword"), ("--path", "a"), ("--since", "2020")])
def test_what_the_server_would_see_is_refused_unsent(option, cli, sent):
    assert (cli("query", "pump", "--private", *option, "--index", "http://127.0.0.1:1").code, sent) == (2, [])


def test_it_never_falls_back_to_a_plain_query(pump, cli):
    for index in ((), ("--index", "postgresql://127.0.0.1:1/none")):
        assert "is for a ragctl server" in cli("query", "pump", "--private", *index).err
