import os
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragctl.search.fusion import fuse
from ragctl.store.vectors import exact

EXACT = {
    "3.10.2": (
        "Upgrade to 3.10.2, then restart the long and rather wordy service.",
        "3 10 2 and 3.10.21, 13.10.2",
    ),
    '"--dry-run"': (
        "Pass --dry-run to see what a long and wordy command would do.",
        "dry run, a dry run; --dry-runs",
    ),
    "std::vector": ("Keep them in a std::vector of long and rather wordy records.", "std vector std vector"),
    "it's": ("If it's cold, wait for the long and rather wordy morning.", "it s it s its"),
    "AND": ("Join two long and wordy conditions with AND.", "and and and"),
    "(": ("An opening ( must be closed.", "nothing here"),
    "max_len": ("Set max_len before the long and rather wordy run.", "max len, max len"),
    "C++": ("It is written in C++ by long and wordy people.", "C c C"),
}


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
@pytest.mark.parametrize("query", EXACT)
def test_the_exact_identifier_ranks_first(query, mode, put, docs, rag):
    exact, decoy = EXACT[query]
    path = put("exact.txt", exact)
    put("decoys.md", "".join(f"# {'x' * (n % 7 + 1)}{'y' * (n // 7)}\n\n{decoy}\n\n" for n in range(120)))
    rag.index(docs, keyword_only=mode == "keyword")
    assert rag.query(query, mode=mode).hits[0].path == str(path)


@settings(max_examples=150)
@given(query=st.lists(st.sampled_from([*"\"'()*^:-+{}\\\x00 a1漢\u0301`", "NEAR", "OR"])).map("".join))
def test_no_query_is_an_fts_error(query, pump, rag):
    if query.strip():
        assert rag.query(query, mode="keyword").query == query


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("水泵的工作压力是四十巴。", "压力 absent"),
        ("水泵的工作压力是四十巴。", "工作压力不存在"),
        ("水泵的工作压力是四十巴", "巴"),
        ("ポンプの圧力は四十バールです。", "圧力 absent"),
        ("ポンプの圧力は四十バールです。", "ﾎﾟﾝﾌﾟ"),
        ("펌프의작동압력은사십바입니다", "압력 absent"),
        (unicodedata.normalize("NFD", "펌프의작동압력"), "압력"),
        (unicodedata.normalize("NFD", "le café crème"), "café"),
        ("le café crème", unicodedata.normalize("NFD", "café")),
        ("le café crème", "CAFE"),
        ("the ﬁlter", "filters"),
    ],
)
def test_scripts_and_accents(text, query, put, docs, rag):
    path = put("a.txt", text)
    put("b.txt", "something else")
    rag.index(docs, keyword_only=True)
    assert [(hit.path, hit.text) for hit in rag.query(query, mode="keyword").hits] == [(str(path), text)]


@pytest.mark.parametrize("scanned_scope", [0, exact.MAX_SCANNED_SCOPE])
def test_a_filter_acts_before_the_top_k(scanned_scope, put, docs, rag, monkeypatch):
    monkeypatch.setattr(exact, "MAX_SCANNED_SCOPE", scanned_scope)
    put("strong.md", "".join(f"# {n}\n\nvalve valve valve\n\n" for n in range(500)))
    weak = put("manuals/weak.txt", "Among many other things this page mentions one valve in passing.")
    rag.index(docs)
    patterns = [
        "*.txt",
        "manuals",
        "manuals/",
        "**/manuals/*",
        "docs/manuals/*",
        str(docs / "manuals"),
        str(weak),
    ]
    for mode in ("keyword", "vector", "hybrid"):
        for pattern in patterns:
            assert [hit.path for hit in rag.query("valve", mode=mode, path=pattern).hits] == [str(weak)]
        assert rag.query("valve", mode=mode, path="*.pdf").hits == []


def test_a_relative_folder_is_a_filter(cli, put, docs, monkeypatch):
    put("a/x.txt", "valve"), put("b/x.txt", "valve")
    cli("index", docs)
    monkeypatch.chdir(docs / "a")
    hits = cli("query", "valve", "--path", os.path.join("..", "b"), "--json").json["hits"]
    assert [hit["path"] for hit in hits] == [str(docs / "b" / "x.txt")]


def test_a_hit_marks_its_best_sentence(pump, rag):
    hit = rag.query("who designed it", mode="keyword").hits[0]
    assert hit.text[slice(*hit.highlight)] == "It was designed by Ingrid Halvorsen in 1987."
    assert (hit.lines, hit.heading) == ((1, 5), "Pressure")


def test_the_reranker_reorders_only_when_asked_to(put, docs, rag, script, monkeypatch):
    put("a.txt", "seal seal seal"), put("b.txt", "a seal among many other words")
    rag.index(docs, keyword_only=True)
    monkeypatch.setattr(script, "score", lambda query, texts: [10.0 * ("many" in text) for text in texts])
    assert [rag.query("seal", rerank=rerank).hits[0].path[-5] for rerank in (False, True)] == ["a", "b"]


def test_fusion_scales_each_ranking_and_keeps_margins():
    assert fuse([(0.5, {1: 30, 2: 10, 3: 12}), (0.5, {2: 0.9, 3: 0.8, 4: 0.4})]) == pytest.approx(
        {1: 0.5, 2: 0.5, 3: 0.45, 4: 0}
    )
