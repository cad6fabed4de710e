import re
import shutil
from types import SimpleNamespace

import huggingface_hub
import pytest

from ragctl import models
from ragctl.build.download import wanted_files
from ragctl.build.sources import resolve
from ragctl.contract.errors import RefusedError
from ragctl.models import Role
from tests.tiny_models import build, write_checkpoint


class FakeHub:
    """Serves one folder as every repository."""

    def __init__(self, folder):
        self.folder = folder
        self.revisions = []
        self.fetched = []
        self.fails_on = None

    def model_info(self, repository, revision, files_metadata, timeout):
        self.revisions.append(revision)
        paths = sorted(path for path in self.folder.rglob("*") if path.is_file())
        names = [path.relative_to(self.folder).as_posix() for path in paths]
        return SimpleNamespace(
            sha=revision or "head", siblings=[SimpleNamespace(rfilename=n, size=1) for n in names]
        )

    def hf_hub_download(self, repository, name, revision, local_dir):
        if name == self.fails_on:
            raise ConnectionError("connection reset")
        if not (local_dir / name).exists():
            self.fetched.append(name)
            (local_dir / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.folder / name, local_dir / name)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    fake = FakeHub(write_checkpoint(Role.EMBEDDER, tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub, "model_info", fake.model_info)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fake.hf_hub_download)
    return fake


def test_a_catalogue_model_is_pinned_and_fetched_once(hub, tmp_path):
    entry = models.CATALOGUE["all-MiniLM-L6-v2"]
    model = build(entry.name, tmp_path / "models")
    assert build(entry.source, tmp_path / "models", offline=True) == model
    assert hub.revisions == [entry.revision] == [model.manifest.revision]
    assert not list((tmp_path / "models").rglob("*.safetensors"))


def test_every_catalogue_entry_names_a_commit():
    assert all(re.fullmatch("[0-9a-f]{40}", entry.revision) for entry in models.CATALOGUE.values())


@pytest.mark.parametrize(
    ("provider", "folder"), [("cpu", "cpu"), ("cuda", "cuda"), ("dml", "directml"), ("openvino", "cpu")]
)
def test_a_ready_made_model_comes_from_its_providers_folder(provider, folder):
    assert resolve("microsoft/Phi-3-mini-4k-instruct-onnx", provider).subfolder.startswith(folder)


def test_a_broken_download_keeps_its_finished_files(hub, tmp_path):
    hub.fails_on = "tokenizer.json"
    with pytest.raises(RefusedError, match="connection reset"):
        build("acme/tiny", tmp_path / "models")
    assert models.installed(tmp_path / "models") == []
    hub.fails_on = None
    model = build("acme/tiny", tmp_path / "models")
    assert hub.fetched.count("model.safetensors") == 1
    assert models.find(tmp_path / "models", "acme/tiny") == model


def test_only_the_files_that_a_build_reads_are_wanted():
    checkpoint = ["config.json", "model.safetensors", "1_Pooling/config.json"]
    others = ["pytorch_model.bin", "onnx/model.onnx", "onnx/config.json", "modeling.py"]
    assert wanted_files(checkpoint + others, "") == checkpoint
    ready_made = ["README.md", "cpu/genai_config.json", "cpu/phi.onnx", "cpu/phi.onnx.data"]
    assert wanted_files([*ready_made, "cuda/phi.onnx", "config.json"], "cpu") == ready_made
