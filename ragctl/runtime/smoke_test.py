"""Running a model once, on any role's smallest task, to see that it works and where."""

import numpy as np
from numpy.typing import ArrayLike

from ragctl.contract.errors import RagctlError
from ragctl.models import Model, Role, damaged
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.embedder import Embedder
from ragctl.runtime.encoders.judge import Judge
from ragctl.runtime.encoders.reranker import Reranker
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.generation.load import load_generator
from ragctl.runtime.providers.catalogue import CPU
from ragctl.runtime.providers.devices import error_message
from ragctl.runtime.providers.session import cannot_run

_QUESTION = "When does the ferry leave?"
_PASSAGE = "The ferry leaves at noon."


def smoke_test(model: Model, compute: Compute, engine: str = "auto") -> str:
    """What the model ran on. A model that fails raises a RefusedError."""
    try:
        runs_on, output = _run(model, compute, engine)
        if not np.isfinite(output).all():
            raise ValueError("its output is not finite")
    except RagctlError:
        raise
    except Exception as error:  # onnxruntime's exceptions share no narrower base
        if compute.provider == CPU:
            raise damaged(model.path, error) from error
        raise cannot_run(model.path, compute.provider, error_message(error)) from error
    return runs_on


def _run(model: Model, compute: Compute, engine_name: str) -> tuple[str, ArrayLike]:
    match model.manifest.role:
        case Role.EMBEDDER:
            embedder = Embedder(model, compute)
            return embedder.runs_on, embedder.embed_query(_QUESTION)
        case Role.RERANKER:
            reranker = Reranker(model, compute)
            return reranker.runs_on, reranker.score(_QUESTION, [_PASSAGE])
        case Role.JUDGE:
            judge = Judge(model, compute)
            (reading,) = judge.read([f"{_PASSAGE} {_QUESTION}"])
            return judge.runs_on, judge.likelihood(reading, "noon")
        case _:
            chat = ChatTokenizer(model)
            before, after = chat.frame(_PASSAGE)
            prompt = before + chat.encode(_QUESTION, after=before) + after
            engine = load_generator(model, compute, engine_name)
            decoder = engine.start(len(prompt) + 1)
            try:
                decoder.step(int(decoder.prefill(prompt).argmax()))
                decoder.rewind(len(before))  # as when evidence arrives in mid-answer
                logits = decoder.prefill(prompt[len(before) :])
            finally:
                decoder.close()
            return f"{engine.runs_on}, {engine.name} engine", logits
