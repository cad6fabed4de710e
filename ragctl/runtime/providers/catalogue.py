"""The execution providers that ragctl knows, and which are installed. Nothing here loads onnxruntime."""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ragctl.contract.errors import InputError, RefusedError

AUTO, CPU = "auto", "cpu"


@dataclass(frozen=True)
class Provider:
    name: str
    ort_name: str
    remedy: str
    plugin: str = ""  # a package that adds it to any onnxruntime
    library: str = ""  # a file that only the onnxruntime wheel which has it built in ships
    half: bool = False  # encoders built for it keep their activations in fp16
    own_memory: bool = False  # its tensors do not live in the host's memory
    one_at_a_time: bool = False  # two threads may not use it at once
    appends_once: bool = False  # on it, onnxruntime-genai can neither rewind nor read a second prompt
    strict_attention: bool = False  # it must be given a bias for each head, and no empty cache
    unsupported: bool = False  # it can run no graph that ragctl writes, and `remedy` says why

    @property
    def is_added(self) -> bool:
        """Whether the user installed something to get it."""
        return bool(self.plugin and find_spec(self.plugin)) or (
            bool(self.library) and any(self.library in name for name in _runtime_files())
        )

    def unavailable(self, reason: object) -> RefusedError:
        return RefusedError(
            "provider_unavailable",
            f"The provider {self.name} cannot be used: {str(reason).rstrip('.')}.",
            f"{self.remedy} {'Use' if self.unsupported else 'Or use'} --provider cpu.",
        )


# In the order that `auto` prefers them. It never takes Core ML, which every Mac has but which lacks the
# fused operators of these graphs.
_PROVIDERS = (
    Provider(
        "cuda",
        "CUDAExecutionProvider",
        "It needs an NVIDIA driver, and onnxruntime-gpu[cuda,cudnn] and onnxruntime-genai-cuda "
        "in place of the CPU wheels.",
        library="providers_cuda",
        half=True,
        own_memory=True,
    ),
    Provider(
        "dml",
        "DmlExecutionProvider",
        "It needs Windows, and onnxruntime-directml and onnxruntime-genai-directml in place of the CPU wheels.",
        library="DirectML",
        half=True,
        own_memory=True,
        one_at_a_time=True,
        appends_once=True,
        strict_attention=True,
    ),
    Provider(
        "webgpu",
        "WebGpuExecutionProvider",
        "It needs the package onnxruntime-ep-webgpu and a GPU, with a Vulkan driver on Linux.",
        plugin="onnxruntime_ep_webgpu",
        half=True,
        own_memory=True,
        one_at_a_time=True,
    ),
    Provider(
        "openvino",
        "OpenVINOExecutionProvider",
        "It needs the package onnxruntime-ep-openvino and an Intel CPU, GPU or NPU.",
        plugin="onnxruntime_ep_openvino",
        library="providers_openvino",
    ),
    Provider(
        "qnn",
        "QNNExecutionProvider",
        "It takes only graphs of fixed shapes, and ragctl's models read texts of any length.",
        plugin="onnxruntime_qnn",
        unsupported=True,
    ),
    Provider("coreml", "CoreMLExecutionProvider", "It needs macOS."),
    Provider(CPU, "CPUExecutionProvider", "Install onnxruntime again."),
)
PROVIDERS = {provider.name: provider for provider in _PROVIDERS}


def provider_named(name: str) -> Provider:
    if name not in PROVIDERS:
        hint = f"Choose one of: {', '.join([AUTO, *sorted(PROVIDERS)])}."
        raise InputError("bad_provider", f"There is no provider {name!r}.", hint)
    return PROVIDERS[name]


@cache
def _runtime_files() -> list[str]:
    spec = find_spec("onnxruntime")
    return [path.name for path in Path(spec.origin).parent.glob("capi/*")] if spec and spec.origin else []
