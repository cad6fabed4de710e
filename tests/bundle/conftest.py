import hashlib
import json
import warnings
from zipfile import ZipFile

import pytest


@pytest.fixture
def made(cli, pump, tmp_path):
    """A bundle of the pump index, its embedder and the reranker."""
    path = tmp_path / "made.zip"
    assert cli("bundle", "create", path, "--model", "ms-marco-MiniLM-L6-v2").code == 0
    return path


@pytest.fixture
def go_far(tmp_path, monkeypatch):
    """Move to a machine with an empty home."""

    def go_far():
        monkeypatch.setenv("RAGCTL_HOME", str(tmp_path / "far é"))
        monkeypatch.delenv("RAGCTL_MODELS")
        return tmp_path / "far é"

    return go_far


@pytest.fixture
def far(made, go_far):
    return go_far()


def repack(path, changes=None, *, vouch=False, append=(), **fields):
    """Rewrite a bundle. None removes a member; with `vouch`, the manifest agrees with the changes."""
    with ZipFile(path) as zip_file:
        members = {name: zip_file.read(name) for name in zip_file.namelist()}
    manifest = json.loads(members.pop("manifest.json")) | fields
    members = {name: data for name, data in (members | (changes or {})).items() if data is not None}
    if vouch:
        manifest["files"] = {
            name: {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
            for name, data in members.items()
        }
    with ZipFile(path, "w") as zip_file, warnings.catch_warnings(action="ignore"):
        for name, data in [*({"manifest.json": json.dumps(manifest)} | members).items(), *append]:
            zip_file.writestr(name, data)


def member(path, name):
    with ZipFile(path) as zip_file:
        return zip_file.read(name)


def files_under(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
