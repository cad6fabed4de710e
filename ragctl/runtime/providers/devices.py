"""Finding a provider's device, and proving that onnxruntime really computes on it."""

import importlib
import io
import re
import threading
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ragctl.runtime.library import ort
from ragctl.runtime.providers.catalogue import CPU, Provider

FATAL_ONLY = 4
_KINDS_BEST_FIRST = ("GPU", "NPU", "CPU")
_PREAMBLE = re.compile(r".*( was false\. |\[ONNXRuntimeError\] : \d+ : \w+ : )")
_finding = threading.Lock()  # a plugin can be registered only once
_sharing = threading.RLock()


@dataclass(frozen=True)
class Device:
    provider: Provider
    kind: str  # GPU, NPU or CPU. A provider on the CPU may be an emulation, such as software Vulkan
    vendor: str = ""
    handle: Any = None  # a plugin's OrtEpDevice

    def __str__(self) -> str:
        return f"{self.vendor} {self.kind}".strip()

    def open(self, graph: Path | bytes, options: ort.SessionOptions) -> ort.InferenceSession:
        """Raises whatever onnxruntime does. Left to itself, it would print that and use the CPU."""
        options.log_severity_level = FATAL_ONLY  # every error also arrives as an exception
        if self.provider.name != CPU:
            options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        if self.handle:
            options.add_provider_for_devices([self.handle], {})
        providers = None if self.handle else [self.provider.ort_name]
        with provider_lock(self.provider):
            session = ort.InferenceSession(graph, options, providers, enable_fallback=False)
        if self.provider.ort_name not in session.get_providers():
            raise RuntimeError("onnxruntime dropped it, as it does when a driver or a library is missing")
        return session


def find_device(provider: Provider) -> Device:
    """The provider's best device, which has been seen to multiply. Otherwise a RefusedError says why not."""
    found = probe(provider)
    if isinstance(found, str):
        raise provider.unavailable(found)
    return found


def probe(provider: Provider) -> Device | str:
    """The device, or the reason that there is none."""
    if provider.name == CPU:
        return Device(provider, "CPU")
    with _finding:
        return _find(provider)


def provider_lock(provider: Provider) -> AbstractContextManager[object]:
    """Hold this while using the provider. Some share one command queue between all their sessions."""
    return _sharing if provider.one_at_a_time else nullcontext()


def plugin_library(provider: Provider) -> str | None:
    if provider.plugin and find_spec(provider.plugin):
        return str(importlib.import_module(provider.plugin).get_library_path())
    return None


def operators_on(provider: Provider, session: ort.InferenceSession) -> tuple[int, int]:
    """How many of a session's operators the provider took, and how many there are."""
    parts = [(part.ep_name, len(part.get_nodes())) for part in session.get_provider_graph_assignment_info()]
    return sum(count for name, count in parts if name == provider.ort_name), sum(count for _, count in parts)


def error_message(error: BaseException) -> str:
    """onnxruntime's messages open with source paths and C++ signatures, and end with the cause."""
    return _PREAMBLE.sub("", " ".join(str(error).split())) or type(error).__name__


@cache
def _find(provider: Provider) -> Device | str:
    unloaded: list[str] = []
    try:
        if library := plugin_library(provider):
            device = _plugin_device(provider, library)
        elif provider.ort_name in ort.get_available_providers():
            unloaded = _load_cuda() if provider.name == "cuda" else []
            device = Device(provider, "GPU" if provider.own_memory else "CPU")
        else:
            return "it is not installed"
        if device is None:
            return "it is installed, but finds no device that it supports"
        return device if _multiplies(device) else "it failed a test multiplication"
    except Exception as error:  # a plugin's import and onnxruntime share no narrower base
        return "; ".join([error_message(error), *unloaded])


def _plugin_device(provider: Provider, library: str) -> Device | None:
    ort.register_execution_provider_library(provider.ort_name, library)
    devices = [
        Device(provider, found.device.type.name, found.device.vendor, found)
        for found in ort.get_ep_devices()
        if found.ep_name == provider.ort_name
    ]
    return min(devices, key=lambda device: _KINDS_BEST_FIRST.index(device.kind), default=None)


def _load_cuda() -> list[str]:
    """Loads CUDA and cuDNN from where pip put them. Gives what failed, which onnxruntime prints to stdout."""
    with redirect_stdout(io.StringIO()) as printed:
        ort.preload_dlls()
    return [line for line in printed.getvalue().splitlines() if line.startswith("Failed")]


def _multiplies(device: Device) -> bool:
    from onnx import parser

    graph = parser.parse_model(
        '<ir_version: 10, opset_import: ["": 21]> smoke_test (float[8,8] x) => (float[8,8] y) { y = MatMul(x, x) }'
    )
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    session = device.open(graph.SerializeToString(), options)
    with provider_lock(device.provider):
        (product,) = session.run(None, {"x": np.ones((8, 8), np.float32)})
    return bool(np.allclose(product, 8, atol=0.1))
