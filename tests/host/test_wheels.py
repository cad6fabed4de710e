"""What is said, and built, where a GPU's wheels stand in for the CPU's."""

import re
import sys
import tomllib
from pathlib import Path

import pytest

from ragctl.contract.errors import missing_extra
from ragctl.doctor.machine import check_packages
from ragctl.runtime.providers import hardware

ROOT = Path(__file__).parents[2]
RAGCTL = """Requires-Dist: numpy>=2.0
Requires-Dist: onnx-ir; extra == 'build'
Requires-Dist: torch>=2.6; extra == 'build'
Requires-Dist: rapidocr>=3.10; extra == 'ocr'
"""


@pytest.mark.parametrize(
    ("runtimes", "command"),
    [
        (["onnxruntime", "onnxruntime_genai"], 'pip install ".[build]"'),
        (["onnxruntime_gpu", "onnxruntime_genai_cuda"], 'pip install "onnx-ir" "torch>=2.6"'),
        (["onnxruntime_openvino", "onnxruntime_genai"], 'pip install "onnx-ir" "torch>=2.6"'),
    ],
)
def test_the_hint_for_an_extra_never_brings_back_the_cpus_wheels(tmp_path, monkeypatch, runtimes, command):
    for name in ("ragctl", *runtimes):
        (tmp_path / f"{name}-1.dist-info").mkdir()
        (tmp_path / f"{name}-1.dist-info" / "METADATA").write_text(
            f"Name: {name}\n" + RAGCTL * (name == "ragctl")
        )
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    assert missing_extra("build", "Building").hint.endswith(command)


def test_doctor_names_a_wheel_below_the_declared_bounds(monkeypatch):
    installed = {"onnxruntime-directml": "1.24.4", "onnxruntime-genai-directml": "0.100.0"}
    monkeypatch.setattr(hardware, "_version", installed.get)
    old, new = check_packages()
    assert (old.verdict, new.verdict) == ("warning", "ok")
    assert old.detail.startswith("onnxruntime-directml 1.24.4 is older than")


def test_doctor_and_the_cuda_image_keep_to_the_declared_bounds():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    image = (ROOT / "docs/deploy/Containerfile.cuda").read_text()
    for family, version in hardware.OLDEST_SUPPORTED.items():
        assert f"{family}>={version}" in declared
        assert re.search(rf'"{family}-(gpu|cuda)\S*>={version}"', image)
    assert "/src[build," in image
