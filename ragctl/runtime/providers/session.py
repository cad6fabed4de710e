"""The one place where an onnxruntime session is configured and opened."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

from ragctl.contract.errors import RefusedError
from ragctl.host.interruptible import result_of
from ragctl.models import Model, damaged
from ragctl.runtime.compute import Compute
from ragctl.runtime.library import ort
from ragctl.runtime.providers.catalogue import CPU, PROVIDERS, Provider, provider_named
from ragctl.runtime.providers.devices import Device, error_message, find_device, operators_on
from ragctl.runtime.providers.packing import packing_on_every_core
from ragctl.runtime.providers.placement import load_placed

GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = f"{GRAPH_FILE}.data"

THREADING = {
    # Workers spin between the operators of one run, where waking them would cost more than the operator,
    # and sleep as soon as the run ends.
    "session.intra_op.spin_duration_us": "500",
    "session.force_spinning_stop": "1",
    # Work is handed out in shrinking pieces, so that a slowed core does not hold up the others.
    "session.dynamic_block_base": "4",
}


def open_session(model: Model, compute: Compute) -> ort.InferenceSession:
    # Our CPU graphs are fused as they are written, so the optimizer would only slow the load. The exception
    # is fp16, whose weights it widens once.
    optimize = model.manifest.precision == "fp16" or model.manifest.provider != CPU
    return load_placed(model, compute, lambda placed: open_graph(model.path, placed, optimize=optimize))


def open_graph(folder: Path, compute: Compute, *, optimize: bool = False) -> ort.InferenceSession:
    provider = provider_named(compute.provider)
    device = find_device(provider)
    options = ort.SessionOptions()
    options.intra_op_num_threads = compute.threads
    options.enable_mem_pattern = False  # it keeps a plan for each input length, and lengths rarely repeat
    if not optimize:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    for key, value in THREADING.items():
        options.add_session_config_entry(key, value)
    try:
        is_ours = provider.name == CPU and not optimize
        with packing_on_every_core(folder / WEIGHTS_FILE, options) if is_ours else nullcontext() as weights:
            session = _open_interruptibly(device, folder / GRAPH_FILE, options)
        session.weights = weights  # those that were not packed are read where they lie
    except Exception as error:  # onnxruntime's exceptions share no narrower base
        if provider.name == CPU:
            raise damaged(folder, error) from error
        raise cannot_run(folder, provider.name, error_message(error)) from error
    if provider.name != CPU and not operators_on(provider, session)[0]:
        raise cannot_run(folder, provider.name, "it supports none of the graph's operators")
    return session


def describe(session: ort.InferenceSession) -> str:
    """What a session really runs on. A provider leaves to the CPU the operators that it lacks."""
    provider = provider_of(session)
    if provider.name == CPU:
        return CPU
    taken, total = operators_on(provider, session)
    return f"{provider.name} ({taken} of {total} operators)"


def provider_of(session: ort.InferenceSession) -> Provider:
    return next(provider for provider in PROVIDERS.values() if provider.ort_name in session.get_providers())


def cannot_run(folder: Path, provider: str, reason: str) -> RefusedError:
    return RefusedError(
        "provider_unavailable",
        f"The provider {provider} cannot run the model in {folder}: {reason.rstrip('.')}.",
        f"Build the model with `ragctl build-model --provider {provider}`, or use --provider cpu.",
    )


def _open_interruptibly(device: Device, graph: Path, options: ort.SessionOptions) -> ort.InferenceSession:
    """Loading releases the GIL, but a thread inside onnxruntime would see Ctrl-C only seconds later."""
    loader = ThreadPoolExecutor(1, "ragctl-load")
    try:
        return result_of(loader.submit(device.open, graph, options))
    except KeyboardInterrupt:
        options.set_load_cancellation_flag(True)
        raise
    finally:
        loader.shutdown(wait=False)
