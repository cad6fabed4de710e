"""What this machine offers a model: vector instructions, a GPU's load, and the wheels that onnxruntime came from."""

import re
import subprocess
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

_VECTOR_FEATURES = ("SSE42", "AVX", "AVX2", "FMA3", "AVX512F", "AVX512VNNI", "ASIMD", "ASIMDDP", "SVE")
_NVIDIA_SMI = ("nvidia-smi", "--format=csv,noheader,nounits")
# The wheels of a family unpack into one folder, so the last installed overwrites part of the others.
_WHEEL_FAMILIES = {
    "onnxruntime": ("", "-gpu", "-directml", "-openvino", "-webgpu"),
    "onnxruntime-genai": ("", "-cuda", "-directml", "-winml"),
}
# The bounds in pyproject.toml. pip does not apply them to the wheels that replace the CPU's.
OLDEST_SUPPORTED = {"onnxruntime": "1.32", "onnxruntime-genai": "0.18"}


def vector_features() -> list[str]:
    # What numpy found through CPUID, on every platform. `numpy.show_runtime` prints from the same table.
    from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found,unused-ignore]

    return [feature for feature in _VECTOR_FEATURES if __cpu_features__.get(feature)]


def runtime_wheels() -> dict[str, dict[str, str]]:
    """For each runtime, the installed wheels that supply it and their versions."""
    return {
        family: {family + suffix: version for suffix in suffixes if (version := _version(family + suffix))}
        for family, suffixes in _WHEEL_FAMILIES.items()
    }


def is_outdated(family: str, version: str) -> bool:
    def release(text: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", text)]

    return release(version) < release(OLDEST_SUPPORTED[family])


def gpu_meter() -> Callable[[], float] | None:
    """Reads how busy the busiest GPU is, in percent, if NVIDIA's driver or AMD's on Linux will say."""
    for meter in (_nvidia_percent, _amd_percent):
        try:
            meter()
        except (OSError, ValueError):
            continue
        return meter
    return None


def nvidia_readings(fields: str, timeout: float) -> list[list[str]]:
    """A row of `fields` for each GPU, or none if NVIDIA's driver does not answer."""
    query = [*_NVIDIA_SMI, f"--query-gpu={fields}"]
    try:
        done = subprocess.run(query, capture_output=True, text=True, timeout=timeout, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    return [line.split(", ") for line in done.stdout.splitlines()]


def _nvidia_percent() -> float:
    return max(float(percent) for (percent,) in nvidia_readings("utilization.gpu", timeout=10))


def _amd_percent() -> float:
    return max(
        float(path.read_text()) for path in Path("/sys/class/drm").glob("card*/device/gpu_busy_percent")
    )


def _version(wheel: str) -> str | None:
    try:
        return metadata.version(wheel)
    except metadata.PackageNotFoundError:
        return None
