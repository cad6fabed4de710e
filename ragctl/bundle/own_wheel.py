"""Where the running ragctl's wheel comes from. Never from an index: that name is another project's there."""

import base64
import csv
import hashlib
import io
import tomllib
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

_PACKAGE = Path(__file__).parents[1]
_WHEEL = b"Wheel-Version: 1.0\nGenerator: ragctl\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_METADATA_FILES = ("METADATA", "entry_points.txt", "licenses/LICENSE")


def source_tree() -> Path | None:
    """The clone that ragctl runs from, if any. An editable install's metadata falls behind it."""
    project = _PACKAGE.with_name("pyproject.toml")
    described = tomllib.loads(project.read_text("utf-8")) if project.is_file() else {}
    return project.parent if described.get("project", {}).get("name") == "ragctl" else None


def repack(folder: Path) -> Path:
    """Turn the installed files back into a wheel."""
    installed = distribution("ragctl")
    stem = f"ragctl-{installed.version}"
    files = {
        path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(_PACKAGE.rglob("*"))
        if path.is_file() and path.parent.name != "__pycache__"
    }
    for name in _METADATA_FILES:
        if text := installed.read_text(name):
            files[f"{stem}.dist-info/{name}"] = text.encode()
    files[f"{stem}.dist-info/WHEEL"] = _WHEEL
    record = f"{stem}.dist-info/RECORD"
    files[record] = _record(files, record)

    wheel = folder / f"{stem}-py3-none-any.whl"
    with ZipFile(wheel, "w", ZIP_DEFLATED) as zip_file:
        for name, content in files.items():
            zip_file.writestr(name, content)
    return wheel


def _record(files: dict[str, bytes], own_name: str) -> bytes:
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        writer.writerow([name, f"sha256={digest}", len(content)])
    writer.writerow([own_name, "", ""])
    return table.getvalue().encode()
