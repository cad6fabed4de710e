"""Collects the wheels that another machine needs.

uv chooses the versions, because pip would evaluate markers such as `sys_platform == "win32"` for this
machine and not for the target. pip fetches the files, because uv has no command for that.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from email.message import Message
from email.parser import HeaderParser
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZipFile

from ragctl.bundle import own_wheel
from ragctl.bundle.manifest import Target
from ragctl.contract.errors import InputError, RefusedError, missing_extra
from ragctl.contract.events import Notice, Stream

# The oldest systems for which onnxruntime publishes wheels.
_MACOS = 14
_GLIBC_MINOR = 28
_OLDEST_PYTHON_MINOR = 11


@dataclass(frozen=True)
class Platform:
    triple: str  # uv's name for it
    tags: tuple[str, ...]  # pip's


def _linux(machine: str) -> Platform:
    # pip does not count down from one glibc to the older ones by itself.
    versions = [*(f"_2_{minor}" for minor in range(_GLIBC_MINOR, 4, -1)), "2014"]
    return Platform(
        f"{machine}-manylinux_2_{_GLIBC_MINOR}", tuple(f"manylinux{v}_{machine}" for v in versions)
    )


PLATFORMS = {
    "win_amd64": Platform("x86_64-pc-windows-msvc", ("win_amd64",)),
    "macosx_arm64": Platform("aarch64-apple-darwin", (f"macosx_{_MACOS}_0_arm64",)),
    "linux_x86_64": _linux("x86_64"),
    "linux_aarch64": _linux("aarch64"),
}


def target_for(platform: str, python: str | None) -> Target:
    """`python` defaults to the version that is running."""
    if platform not in PLATFORMS:
        raise InputError("bad_option", f"--wheels is {platform}.", f"Choose from: {', '.join(PLATFORMS)}.")
    match = re.fullmatch(r"3\.(\d{1,2})(\.\d+)?", python or f"3.{sys.version_info.minor}")
    if not match or int(match[1]) < _OLDEST_PYTHON_MINOR:
        hint = f"Give a version such as 3.12. ragctl needs 3.{_OLDEST_PYTHON_MINOR} or later."
        raise InputError("bad_option", f"--python is {python}.", hint)
    return Target(platform, f"3.{int(match[1])}")


def collect(target: Target, extras: Sequence[str], folder: Path) -> Stream[None]:
    folder.mkdir()
    wheel = ragctl_wheel(folder)
    known = metadata(wheel).get_all("Provides-Extra", [])
    if unknown := [extra for extra in extras if extra not in known]:
        raise InputError(
            "bad_option", f"There is no extra {unknown[0]}.", f"Choose from: {', '.join(known)}."
        )
    # pip comes along to install the others: Debian's Python has none to give a new environment.
    pins = resolve(target, [f"ragctl[{','.join(extras)}] @ {wheel.as_uri()}", "pip"])
    yield Notice(f"Downloading {len(pins)} wheels for {target}.")
    platforms = [f"--platform={tag}" for tag in PLATFORMS[target.platform].tags]
    choice = ["--no-deps", "--only-binary=:all:", f"--python-version={target.python}", *platforms]
    _run(
        f"download wheels for {target}",
        "pip",
        "download",
        "--quiet",
        "--no-input",
        f"--dest={folder}",
        *choice,
        *pins,
    )


def resolve(target: Target, requirements: Sequence[str]) -> list[str]:
    """`name==version` for all but ragctl that the requirements need there, each available as a wheel."""
    with tempfile.TemporaryDirectory() as scratch:
        wanted, pinned = Path(scratch, "wanted.txt"), Path(scratch, "pinned.txt")
        wanted.write_text("\n".join(requirements), "utf-8")
        # uv prefers what its output file already holds, so the far side gets the versions in use here.
        pinned.write_text("\n".join(_installed_versions()), "utf-8")
        machine = [
            f"--python-platform={PLATFORMS[target.platform].triple}",
            f"--python-version={target.python}",
        ]
        choice = ["--only-binary=:all:", "--no-emit-package=ragctl", f"--python={sys.executable}", *machine]
        output = ["--quiet", "--no-header", "--no-annotate", f"--output-file={pinned}"]
        _run(f"find wheels for {target}", "uv", "pip", "compile", str(wanted), *choice, *output)
        return [line for line in pinned.read_text("utf-8").splitlines() if line and not line.startswith("#")]


def metadata(wheel: Path) -> Message:
    with ZipFile(wheel) as zip_file:
        name = next(name for name in zip_file.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
        return HeaderParser().parsestr(zip_file.read(name).decode())


def ragctl_wheel(folder: Path) -> Path:
    if (clone := own_wheel.source_tree()) is None:
        return own_wheel.repack(folder)
    output = ["--quiet", "--wheel", "--no-create-gitignore", f"--out-dir={folder}"]
    _run("build ragctl's wheel", "uv", "build", str(clone), f"--python={sys.executable}", *output)
    return next(folder.glob("*.whl"))


def _installed_versions() -> list[str]:
    pins = (f"{installed.metadata['Name']}=={installed.version}" for installed in distributions())
    return [pin for pin in pins if re.fullmatch(r"[\w.-]+==[\d.]+", pin)]


def _run(purpose: str, tool: str, *arguments: str) -> None:
    if find_spec(tool) is None:
        raise missing_extra("bundle", "--wheels")
    done = subprocess.run(
        [sys.executable, "-P", "-m", tool, *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, "MACOSX_DEPLOYMENT_TARGET": f"{_MACOS}.0", "PYTHONIOENCODING": "utf-8"},
    )
    if done.returncode:
        raise RefusedError(
            "wheels_failed",
            f"Could not {purpose}.\n{done.stderr.strip()}",
            "Check the network, or try another --python or fewer extras.",
        )
