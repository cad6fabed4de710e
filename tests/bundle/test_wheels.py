import os
import shlex
import subprocess
import sys
from importlib.metadata import Distribution
from pathlib import Path
from zipfile import ZipFile

import pytest

from ragctl.bundle import create, installer, own_wheel, wheels
from tests.bundle.conftest import member, repack

HERE = installer._this_machine().rpartition(" ")[2]


def write_wheel(folder, name, tag="py3-none-any", headers=(), files=None):
    path, about = folder / f"{name}-1.0-{tag}.whl", f"{name}-1.0.dist-info"
    described = "\n".join(["Metadata-Version: 2.4", f"Name: {name}", "Version: 1.0", *headers])
    with ZipFile(path, "w") as zip_file:
        zip_file.writestr(f"{about}/METADATA", described + "\n")
        zip_file.writestr(f"{about}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
        zip_file.writestr(f"{about}/RECORD", "")
        for file, text in (files or {}).items():
            zip_file.writestr(file, text)
    return path


@pytest.fixture
def bundled(cli, tmp_path, monkeypatch):
    """Bundles a small stand-in for ragctl, whose dependencies come from a local folder."""
    pytest.importorskip("uv")
    pytest.importorskip("pip")
    shelf = tmp_path / "shelf"
    shelf.mkdir()
    for name in ("windows_only", "posix_only", "optional", "ragctl"):
        write_wheel(shelf, name, headers=["License-Expression: 0BSD"])
    write_wheel(shelf, "pip", files={"pip/__main__.py": ""})
    for platform in ("win_amd64", "macosx_11_0_arm64", "manylinux_2_17_aarch64", "manylinux_2_28_x86_64"):
        write_wheel(shelf, "native", f"cp312-cp312-{platform}")
    headers = [
        "Provides-Extra: more",
        "Requires-Dist: native",
        'Requires-Dist: windows_only; sys_platform == "win32"',
        'Requires-Dist: posix_only; sys_platform != "win32"',
        'Requires-Dist: optional; extra == "more"',
    ]
    monkeypatch.setattr(wheels, "ragctl_wheel", lambda folder: write_wheel(folder, "ragctl", headers=headers))
    (tmp_path / "uv.toml").write_text(f"no-index = true\nfind-links = ['{shelf}']\n", "utf-8")
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", shelf.as_uri())
    monkeypatch.setenv("RAGCTL_OFFLINE", "0")
    command = ["bundle", "create", tmp_path / "b.zip", "--no-index", "--no-models", "--json", "--wheels"]
    return lambda *flags: cli(*command, *flags)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["win_amd64", "--extra", "more"], ["windows_only", "optional"]),
        (["macosx_arm64"], ["posix_only"]),
        (["linux_aarch64"], ["posix_only"]),
    ],
)
def test_markers_and_tags_are_those_of_the_target(bundled, cli, flags, expected):
    path = bundled(*flags, "--python", "3.12").json["path"]
    with ZipFile(path) as zip_file:
        names = [name.removeprefix("wheels/") for name in zip_file.namelist() if name.endswith(".whl")]
    assert {name.partition("-")[0] for name in names} == {"ragctl", "pip", "native", *expected}
    assert any(name.endswith(f"_{flags[0].partition('_')[2]}.whl") for name in names)
    assert f"{expected[0]} 1.0: 0BSD" in member(path, "licences/NOTICE.txt").decode()
    assert cli("bundle", "verify", path, "--json").json["target"] == {"platform": flags[0], "python": "3.12"}


def test_a_missing_wheel_or_extra_is_named(bundled):
    outcome = bundled("win_amd64", "--python", "3.13")
    assert (outcome.code, "native" in outcome.json["error"]["message"]) == (5, True)
    outcome = bundled("win_amd64", "--extra", "less")
    assert (outcome.code, outcome.json["error"]["hint"]) == (2, "Choose from: more.")


def test_the_installer_refuses_before_it_changes_anything(bundled, tmp_path):
    path = bundled("win_amd64", "--python", "3.12").json["path"]

    def complaint(folder="env"):
        done = subprocess.run([sys.executable, path, "--venv", tmp_path / folder], capture_output=True)
        assert (done.returncode, (tmp_path / folder / "pyvenv.cfg").exists()) == (5, False)
        return done.stderr.decode()

    repack(path, target={"platform": HERE, "python": "3.99"})
    assert "is for Python 3.99" in complaint()
    repack(path, target={"platform": HERE, "python": f"3.{sys.version_info.minor}"})
    assert "holds other files" in complaint("shelf")
    repack(path, {"wheels/pip-1.0-py3-none-any.whl": b"swapped"})
    assert "is altered" in complaint()


def test_an_installed_ragctl_repacks_into_a_wheel_that_installs(tmp_path):
    pytest.importorskip("uv")
    wheel, site = own_wheel.repack(tmp_path), tmp_path / "site"
    offline = ["--no-index", "--no-deps", "--no-cache", f"--python={sys.executable}", f"--target={site}"]
    subprocess.run([sys.executable, "-m", "uv", "pip", "install", *offline, wheel], check=True)
    (installed,) = Distribution.discover(path=[str(site)])
    assert installed.entry_points["ragctl"].value == "ragctl.cli:main"
    assert any(requirement.startswith("usearch") for requirement in installed.requires)
    assert (site / "ragctl" / "build" / "quantize" / "calibration.txt").is_file()
    assert not list(site.rglob("*.pyc"))


def test_a_bundle_too_large_to_run_by_itself_says_how_to_run_it(bundled, tmp_path, monkeypatch):
    monkeypatch.setattr(create, "_RUNNABLE_BYTES", 0)
    outcome = bundled("win_amd64", "--python", "3.12")
    _, *arguments = shlex.split(outcome.err.rpartition("Use: ")[2].splitlines()[0])
    done = subprocess.run(
        [sys.executable, *arguments], cwd=Path(outcome.json["path"]).parent, capture_output=True
    )
    assert (done.returncode, b"is for Python 3.12 on win_amd64" in done.stderr) == (5, True)
