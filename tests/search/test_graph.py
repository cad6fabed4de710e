"""The USearch graph by itself: complete while it is small, and a good approximation beyond."""

import numpy as np
import pytest

from ragctl.store.vectors import graph as graph_module
from ragctl.store.vectors.exact import quantize
from ragctl.store.vectors.graph import Graph

COUNT = 2000


@pytest.fixture(scope="module")
def vectors():
    drawn = np.random.default_rng(0).normal(size=(COUNT, 64)).astype(np.float32)
    return drawn / np.linalg.norm(drawn, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def graph(vectors):
    graph = Graph(64)
    graph.add(np.arange(COUNT), quantize(vectors), threads=2)
    return graph


def recall(graph, vectors, expansion):
    stored = quantize(vectors).astype(np.float64)
    stored /= np.linalg.norm(stored, axis=1, keepdims=True)
    # Not members: a member's own links already lead to its nearest neighbours.
    queries = np.random.default_rng(1).normal(size=(50, 64)).astype(np.float32)
    found = [
        set(graph.search(query, 10, expansion)) & set(np.argsort(-stored @ quantize(query))[:10])
        for query in queries
    ]
    return sum(map(len, found)) / 500


def test_a_small_graph_misses_nothing_however_narrow_the_search(graph, vectors):
    assert recall(graph, vectors, expansion=1) == 1
    assert sorted(graph.search(vectors[0], 2 * COUNT, 1)) == list(range(COUNT))


def test_a_larger_graph_is_walked_and_a_wider_walk_finds_more(graph, vectors, monkeypatch):
    monkeypatch.setattr(graph_module, "_SMALL", COUNT - 1)
    assert recall(graph, vectors, expansion=1) < 0.9 < recall(graph, vectors, expansion=256)
