"""Installs ragctl from a bundle into a virtual environment, then the bundle's models and index.

Run the bundle itself: python BUNDLE. Options not listed here go to `ragctl bundle install`.
"""

# A bundle carries this file as __main__.py. It runs before ragctl exists, on the standard library alone.

import argparse
import hashlib
import json
import os
import platform
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path
from typing import NoReturn
from zipfile import BadZipFile, ZipFile

_REFUSED = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--venv", default="ragctl-env", help="where ragctl goes (default: %(default)s)")
    parser.add_argument("--bundle", default=sys.argv[0], help="if it is not the zip that is being run")
    options, passed_on = parser.parse_known_args()
    bundle, environment = Path(options.bundle).resolve(), Path(options.venv).resolve()
    if environment.exists() and not (environment / "pyvenv.cfg").exists() and any(environment.iterdir()):
        _refuse(f"{environment} holds other files. Choose another folder with --venv.")
    scripts = environment / ("Scripts" if sys.platform == "win32" else "bin")
    python = str(scripts / "python")

    with tempfile.TemporaryDirectory() as scratch:
        try:
            wheels = _unpack_wheels(bundle, Path(scratch))
        except (OSError, BadZipFile, KeyError, ValueError) as error:
            _refuse(f"Cannot read the bundle {bundle}: {error}. Copy it again, or name it with --bundle.")
        sys.stderr.write(f"Installing {len(wheels)} packages into {environment}\n")
        venv.create(environment, symlinks=sys.platform != "win32")
        # pip runs from its own wheel, and as a module: on Windows it will not install itself otherwise.
        pip = os.path.join(scratch, next(wheel for wheel in wheels if wheel.startswith("pip-")))
        install = [python, "-P", "-m", "pip", "install", "--force-reinstall"]
        offline = ["--isolated", "--no-index", "--no-deps", "--disable-pip-version-check"]
        quietly = ["--quiet", "--no-warn-script-location", "--root-user-action=ignore"]
        _run([*install, *offline, *quietly, *wheels], scratch, PYTHONPATH=pip)
    sys.stderr.write(f"The command is {scripts / 'ragctl'}\n")
    _run([python, "-I", "-m", "ragctl", "bundle", "install", str(bundle), *passed_on])


def _unpack_wheels(bundle: Path, folder: Path) -> list[str]:
    with ZipFile(bundle) as zip_file:
        manifest = json.loads(zip_file.read("manifest.json"))
        wanted = f"Python {manifest['target']['python']} on {manifest['target']['platform']}"
        if wanted != _this_machine():
            _refuse(f"This bundle is for {wanted}, and this is {_this_machine()}.")
        for name, member in manifest["files"].items():
            if name.startswith("wheels/"):
                content = zip_file.read(name)
                if hashlib.sha256(content).hexdigest() != member["sha256"]:
                    raise ValueError(f"{name} is altered")
                (folder / Path(name).name).write_bytes(content)
    return sorted(os.listdir(folder))


def _this_machine() -> str:
    # A universal2 Python does not say in its platform which half of it is running.
    system = f"macosx_{platform.machine()}" if sys.platform == "darwin" else sysconfig.get_platform()
    return f"Python {sys.version_info.major}.{sys.version_info.minor} on {system.replace('-', '_')}"


def _run(command: list[str], folder: str | None = None, **variables: str) -> None:
    if status := subprocess.call(command, cwd=folder, env=os.environ | variables):
        sys.exit(status)


def _refuse(message: str) -> NoReturn:
    sys.stderr.write(f"error: {message}\n")
    sys.exit(_REFUSED)


if __name__ == "__main__":
    main()
