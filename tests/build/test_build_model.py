import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from ragctl import models
from ragctl.build import generators
from ragctl.build.builder import build_model
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Progress
from ragctl.models import Builder, Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.load import load_generator
from tests.tiny_models import build, edit_json, write_checkpoint


@pytest.fixture
def source(tmp_path):
    return write_checkpoint(Role.EMBEDDER, tmp_path / "tiny")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "models"


def run_until_building(events):
    next(event for event in events if isinstance(event, Progress) and event.done)
    return events


@pytest.mark.parametrize("role", models.DEFAULTS)
def test_the_role_is_inferred_and_the_manifest_is_complete(tmp_path, home, role):
    model = build(write_checkpoint(role, tmp_path / "tiny"), home)
    assert models.installed(home) == [model] == [models.find(home, "tiny")]
    assert (model.manifest.role, model.manifest.licence) == (role, "mit")
    assert model.manifest.precision == ("int4" if role is Role.GENERATOR else "int8")
    assert {*model.manifest.files, "manifest.json"} == {path.name for path in model.path.iterdir()}
    assert model.damaged_files() == []


def test_the_fingerprint_follows_weights_and_prefixes_only(source, home, tmp_path):
    original = build(source, home).manifest.fingerprint
    moved = shutil.copytree(source, tmp_path / "moved")
    assert build(moved, home, precision="fp32").manifest.fingerprint == original
    assert build(write_checkpoint(Role.EMBEDDER, moved, seed=1), home).manifest.fingerprint != original
    e5 = build(shutil.copytree(source, tmp_path / "e5-small-v9"), home).manifest
    assert (e5.query_prefix, e5.document_prefix) == ("query: ", "passage: ")
    assert e5.fingerprint != original


def test_an_intact_model_is_reused_and_a_damaged_one_rebuilt(source, home):
    model = build(source, home)
    assert list(build_model(str(source), home)) == []
    for name in ("model.onnx.data", "manifest.json"):
        (model.path / name).write_bytes(b"oops")
        assert build(source, home) == models.find(home, "tiny") == model
        assert model.damaged_files() == []


def test_an_interrupted_rebuild_keeps_the_old_model(source, home):
    old = build(source, home)
    run_until_building(build_model(str(source), home, precision="fp32")).close()
    assert models.installed(home) == [old]
    assert old.damaged_files() == []


def test_what_a_killed_build_left_is_cleared(source, home):
    leftover = home / ".building/tiny/staging"
    leftover.mkdir(parents=True)
    (leftover / "half-written").touch()
    assert "half-written" not in build(source, home).manifest.files
    assert not leftover.parent.exists()


def test_a_second_builder_waits_and_takes_the_first_ones_result(source, home):
    first = run_until_building(build_model(str(source), home))
    second = build_model(str(source), home)
    assert "Waiting" in next(second).message
    with ThreadPoolExecutor(1) as pool:
        rest = pool.submit(list, second)
        list(first)
        assert rest.result() == []


def test_a_model_that_does_not_run_is_not_installed(source, home):
    tensors = load_file(source / "model.safetensors")
    tensors["encoder.layer.1.output.LayerNorm.bias"][:] = np.nan
    save_file(tensors, source / "model.safetensors")
    with pytest.raises(RefusedError, match="does not run"):
        build(source, home)
    assert models.installed(home) == []


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"name": "../outside"}, "bad_model_name"),
        ({"precision": "int3"}, "bad_precision"),
        ({"role": Role.JUDGE}, "bad_checkpoint"),
    ],
)
def test_bad_options(source, home, options, code):
    with pytest.raises(InputError) as caught:
        build(source, home, **options)
    assert caught.value.code == code
    assert caught.value.hint


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
@pytest.mark.parametrize("content", [None, b"{", b"[]"])
def test_a_missing_or_broken_file_is_named(source, home, name, content):
    (source / name).unlink()
    if content:
        (source / name).write_bytes(content)
    with pytest.raises((InputError, RefusedError), match=name):
        build(source, home)
    assert models.installed(home) == []


def test_a_local_copy_of_a_catalogue_checkpoint_takes_its_name(tmp_path, home):
    model = build(write_checkpoint(Role.GENERATOR, tmp_path / "granite-3.3-2b-instruct"), home, offline=True)
    assert (models.find(home, models.DEFAULTS[Role.GENERATOR]), model.manifest.precision) == (model, "int8")


def test_a_users_own_folder_is_never_replaced(source):
    with pytest.raises(RefusedError, match="not a ragctl model"):
        build(source, source.parent)
    assert (source / "model.safetensors").exists()


def test_a_misspelt_name_gets_a_suggestion(home):
    with pytest.raises(InputError, match="Did you mean SmolLM2-360M"):
        build("SmolLM-360M", home)


def test_offline_without_the_model_changes_nothing(home):
    with pytest.raises(RefusedError) as caught:
        build("SmolLM2-360M", home, offline=True)
    assert caught.value.code == "model_missing"
    assert not home.exists()


def test_a_newer_or_damaged_manifest_is_refused_and_hides_no_other_model(source, home):
    model, other = build(source, home), build(source, home, name="other")
    edit_json(model.path / "manifest.json", format_version=99)
    with pytest.raises(RefusedError, match="newer"):
        models.find(home, "tiny")
    with pytest.raises(RefusedError, match="newer"):
        build(source, home)
    edit_json(model.path / "manifest.json", format_version=1, role="chef")
    with pytest.raises(RefusedError, match="unreadable"):
        models.find(home, "tiny")
    assert models.installed(home) == [other]


def test_a_ready_made_folder_is_registered_as_it_is(tmp_path, home):
    made = build(write_checkpoint(Role.GENERATOR, tmp_path / "tiny"), tmp_path / "elsewhere")
    (made.path / "manifest.json").unlink()
    model = build(made.path, home)
    assert model.manifest.precision == "int4"
    assert (model.manifest.builder, model.manifest.files) == (Builder.READY_MADE, made.manifest.files)
    assert load_generator(model, Compute(1)).name == "genai"


def test_another_architecture_asks_for_the_build_extra(tmp_path, home, monkeypatch):
    source = write_checkpoint(Role.GENERATOR, tmp_path / "tiny")
    edit_json(source / "config.json", model_type="lfm2", architectures=["Lfm2ForCausalLM"])
    monkeypatch.setattr(generators, "find_spec", lambda package: None)
    with pytest.raises(RefusedError, match=r"\[build\]"):
        build(source, home)
