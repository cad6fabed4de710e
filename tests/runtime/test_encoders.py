import _thread
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ragctl import models
from ragctl.contract.errors import RefusedError
from ragctl.models import Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.embedder import Embedder
from ragctl.runtime.encoders.reranker import Reranker
from ragctl.runtime.providers.devices import Device
from tests.tiny_models import build, edit_json, write_checkpoint

TEXTS = ["The pump runs at 40 bar.", "", "Paris is the capital of France. " * 80, "短い文"]


def test_a_vector_is_unit_length_and_independent_of_batch_and_threads(tiny):
    together = Embedder(tiny[Role.EMBEDDER], Compute(2)).embed_documents(TEXTS)
    alone = Embedder(tiny[Role.EMBEDDER], Compute(1))
    assert together.dtype == np.float32
    assert np.allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)
    assert np.array_equal(together, [alone.embed_documents([text])[0] for text in TEXTS])
    assert alone.embed_documents([]).shape == (0, together.shape[1])


def test_queries_and_documents_get_their_own_prefixes(tiny, tmp_path):
    source = write_checkpoint(Role.EMBEDDER, tmp_path / "source")
    edit_json(source / "config_sentence_transformers.json", prompts={"query": "q: ", "passage": "p: "})
    prefixed = Embedder(build(source, tmp_path / "models"), Compute(1))
    plain = Embedder(tiny[Role.EMBEDDER], Compute(1))
    assert np.array_equal(prefixed.embed_query("pump"), plain.embed_query("q: pump"))
    assert np.array_equal(prefixed.embed_documents(["pump"])[0], plain.embed_query("p: pump"))


def test_a_score_is_independent_of_the_other_passages(tiny):
    reranker = Reranker(tiny[Role.RERANKER], Compute(2))
    query = "what pressure? " * 100
    scores = reranker.score(query, TEXTS)
    assert scores == [reranker.score(query, [text])[0] for text in TEXTS]
    assert len(set(scores)) == len(TEXTS)


@pytest.mark.parametrize("name", ["model.onnx", "model.onnx.data", "tokenizer.json"])
def test_a_truncated_file_is_refused_with_a_remedy(tiny, tmp_path, name):
    folder = shutil.copytree(tiny[Role.EMBEDDER].path, tmp_path / "copy")
    (folder / name).write_bytes((folder / name).read_bytes()[:100])
    with pytest.raises(RefusedError, match="build-model"):
        Embedder(models.load(folder), Compute(1))


@pytest.mark.real_models
def test_real_encoders_find_the_answer(real_models):
    question = "What pressure does the pump run at?"
    passages = ["Paris is the capital of France.", "Once primed, the pump runs at 40 bar."]
    embedder = Embedder(models.find(real_models, "all-MiniLM-L6-v2"), Compute(1))
    wrong, right = embedder.embed_documents(passages) @ embedder.embed_query(question)
    assert wrong < 0.2 < 0.5 < right
    wrong, right = Reranker(models.find(real_models, "ms-marco-MiniLM-L6-v2"), Compute(1)).score(
        question, passages
    )
    assert wrong < 0 < right


def test_ctrl_c_does_not_wait_for_a_model_to_load(tiny, monkeypatch):
    interrupted, finished = threading.Event(), threading.Event()

    def slow_open(device, graph, options):
        assert threading.current_thread() is not threading.main_thread()
        _thread.interrupt_main()
        interrupted.wait(30)
        finished.set()

    monkeypatch.setattr(Device, "open", slow_open)
    with pytest.raises(KeyboardInterrupt):
        Embedder(tiny[Role.EMBEDDER], Compute(1))
    assert not finished.is_set()
    interrupted.set()


def test_concurrent_callers_get_the_vectors_that_they_would_alone(tiny):
    embedder = Embedder(tiny[Role.EMBEDDER], Compute(2))
    requests = [TEXTS[start:] for start in range(len(TEXTS))] * 4
    with ThreadPoolExecutor(8) as callers:
        together = list(callers.map(embedder.embed_documents, requests))
    assert all(map(np.array_equal, together, map(embedder.embed_documents, requests)))
