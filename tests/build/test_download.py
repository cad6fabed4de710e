"""Downloads by the real client, from a hub on loopback."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from ragctl import models
from ragctl.build import transfer
from ragctl.build.checkpoint import SHARD_INDEX, WEIGHTS, Checkpoint
from ragctl.build.download import download, wanted_files
from ragctl.build.sources import resolve
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Notice, Progress, drain
from ragctl.models import Role
from tests.build.mock_hub import serving
from tests.tiny_models import build, write_checkpoint

MEGABYTE = 1_000_000


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants, hf_api

    with serving(write_checkpoint(Role.EMBEDDER, tmp_path / "hub")) as mock:
        monkeypatch.setenv("HF_ENDPOINT", mock.url)
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.setattr(hf_api.api, "endpoint", mock.url)
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, mock.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", mock.url)
        monkeypatch.setattr(transfer, "_PAUSE_SECONDS", 0)
        yield mock


@pytest.fixture
def weights(hub):
    content = os.urandom(10 * MEGABYTE)
    (hub.folder / WEIGHTS).write_bytes(content)
    return content


def fetch(tmp_path, on_event=lambda event: None):
    folder, _ = drain(download(resolve("acme/tiny"), tmp_path / "download"), on_event)
    return (folder / WEIGHTS).read_bytes()


def shard(folder, names):
    tensors = {name: np.array(tensor) for name, tensor in load_file(folder / WEIGHTS).items()}
    homes = {tensor: names[at % len(names)] for at, tensor in enumerate(tensors)}
    for name in names:
        save_file({tensor: tensors[tensor] for tensor in tensors if homes[tensor] == name}, folder / name)
    (folder / SHARD_INDEX).write_text(json.dumps({"weight_map": homes}))
    (folder / WEIGHTS).unlink()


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
    hub.refusals["tokenizer.json"] = [403]
    with pytest.raises(RefusedError, match="403"):
        build("acme/tiny", tmp_path / "models")
    assert models.installed(tmp_path / "models") == []
    model = build("acme/tiny", tmp_path / "models")
    assert hub.starts[WEIGHTS] == [0]
    assert models.find(tmp_path / "models", "acme/tiny") == model


def test_dropped_connections_resume_for_as_long_as_bytes_arrive(hub, weights, tmp_path):
    hub.drops_after = MEGABYTE
    hub.refusals[WEIGHTS] = [503, 429]
    assert fetch(tmp_path) == weights
    assert hub.starts[WEIGHTS] == list(range(0, len(weights), MEGABYTE))


def test_a_killed_download_resumes_in_mid_file(hub, weights, tmp_path):
    hub.stalls_after = 4 * MEGABYTE
    command = [sys.executable, "-m", "ragctl", "build-model", "acme/tiny"]
    models_dir = tmp_path / "killed"
    with subprocess.Popen(command, env=os.environ | {"RAGCTL_MODELS": str(models_dir)}) as process:
        while [path.stat().st_size for path in models_dir.rglob(f"{WEIGHTS}.partial")] != [4 * MEGABYTE]:
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    (models_dir / ".building" / "tiny" / "acme--tiny").rename(tmp_path / "download")
    events = []
    assert fetch(tmp_path, events.append) == weights
    assert hub.starts[WEIGHTS] == [0, 4 * MEGABYTE]
    assert events[0] == Notice("Downloading acme/tiny (10 MB, of which 4 MB is here already).")
    assert events[-1] == Progress("download", 10, 10, "MB")


def test_a_server_that_falls_silent_is_asked_again(hub, weights, tmp_path, monkeypatch):
    monkeypatch.setattr(transfer, "SILENCE_SECONDS", 1)
    hub.stalls_after = 0
    assert fetch(tmp_path) == weights


def test_a_server_that_cannot_resume_is_given_up_on_and_later_starts_afresh(hub, weights, tmp_path):
    hub.takes_ranges, hub.drops_after = False, MEGABYTE
    with pytest.raises(RefusedError, match="Could not download acme/tiny"):
        fetch(tmp_path)
    hub.drops_after = None
    assert fetch(tmp_path) == weights


def test_bytes_of_another_commit_are_not_continued(hub, weights, tmp_path):
    fetch(tmp_path)
    (hub.folder / WEIGHTS).write_bytes(weights[::-1])
    hub.head = "b" * 40
    assert fetch(tmp_path) == weights[::-1]
    assert len(list((tmp_path / "download").rglob(WEIGHTS))) == 1


def test_damage_is_found_and_thrown_away(hub, weights, tmp_path):
    fetch(tmp_path)
    (whole,) = (tmp_path / "download").rglob(WEIGHTS)
    whole.rename(f"{whole}.partial").write_bytes(bytes(MEGABYTE))
    with pytest.raises(RefusedError, match="arrived damaged"):
        fetch(tmp_path)
    assert fetch(tmp_path) == weights


@pytest.mark.parametrize("lists_sizes", [True, False])
def test_a_disk_without_room_is_refused_with_the_figures(lists_sizes, hub, weights, tmp_path, monkeypatch):
    hub.lists_sizes = lists_sizes
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=16 * MEGABYTE))
    with pytest.raises(RefusedError, match=r"needs 17 MB .*10 MB to download.* 7 MB for .* has 16 MB free"):
        fetch(tmp_path)
    assert not hub.starts


def test_the_shards_are_those_that_the_index_names(hub, tmp_path):
    whole = build(hub.folder, tmp_path / "models")
    shard(hub.folder, ["part-a.safetensors", "part-b.safetensors"])
    (hub.folder / "model-00001-of-00003.safetensors").write_bytes(b"left from an earlier save")
    for name, source in {"fetched": "acme/tiny", "local": hub.folder}.items():
        sharded = build(source, tmp_path / "models", name=name)
        assert sharded.manifest.files == whole.manifest.files
    assert "model-00001-of-00003.safetensors" not in hub.starts


@pytest.mark.parametrize(
    ("name", "reason"),
    [("gone.safetensors", "has no gone"), ("../far.safetensors", "no safetensors file beside")],
)
def test_a_shard_must_be_in_the_folder(name, reason, tmp_path):
    (tmp_path / SHARD_INDEX).write_text(json.dumps({"weight_map": {"w": name}}))
    with pytest.raises(InputError, match=reason):
        Checkpoint(tmp_path, "tiny").tensor("w")


def test_only_the_files_that_a_build_reads_are_wanted():
    checkpoint = ["config.json", "model.safetensors", "1_Pooling/config.json"]
    others = [
        "pytorch_model.bin",
        "onnx/model.onnx",
        "onnx/config.json",
        "modeling.py",
        "../Pooling/config.json",
    ]
    assert wanted_files(checkpoint + others, "") == checkpoint
    ready_made = ["README.md", "cpu/genai_config.json", "cpu/phi.onnx", "cpu/phi.onnx.data"]
    assert wanted_files([*ready_made, "cuda/phi.onnx", "config.json"], "cpu") == ready_made
