"""The one place where an onnxruntime session is configured and opened."""

from pathlib import Path

import onnxruntime as ort

from ragctl.contract.errors import RefusedError
from ragctl.models import Model, damaged
from ragctl.runtime.compute import Compute

GRAPH_FILE = "model.onnx"
_PROVIDERS = {"cpu": "CPUExecutionProvider"}
FATAL_ONLY = 4

THREADING = {
    # Workers spin between the operators of one run, where waking them would cost more than the operator,
    # and sleep as soon as the run ends.
    "session.intra_op.spin_duration_us": "500",
    "session.force_spinning_stop": "1",
    # Work is handed out in shrinking pieces, so that a slowed core does not hold up the others.
    "session.dynamic_block_base": "4",
}


def open_session(model: Model, compute: Compute) -> ort.InferenceSession:
    # Our graphs are fused as they are written, so the optimizer would only slow the load. The exception is
    # fp16, whose weights it widens once.
    return open_graph(model.path, compute, optimize=model.manifest.precision == "fp16")


def open_graph(folder: Path, compute: Compute, *, optimize: bool = False) -> ort.InferenceSession:
    if compute.provider not in _PROVIDERS:
        raise RefusedError(
            "provider_unavailable",
            f"ragctl cannot run {folder.name} on the provider {compute.provider!r}.",
            f"Choose one of: {', '.join(_PROVIDERS)}.",
        )
    options = ort.SessionOptions()
    options.intra_op_num_threads = compute.threads
    options.log_severity_level = FATAL_ONLY  # every error also arrives as an exception
    options.enable_mem_pattern = False  # it keeps a plan for each input length, and lengths rarely repeat
    if not optimize:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    for key, value in THREADING.items():
        options.add_session_config_entry(key, value)
    try:
        return ort.InferenceSession(folder / GRAPH_FILE, options, [_PROVIDERS[compute.provider]])
    except Exception as error:  # onnxruntime's exceptions share no narrower base
        raise damaged(folder, error) from error
