"""The licences that travel with a bundle: ragctl's, the models', and a list of the wheels'."""

import shutil
from importlib.metadata import distribution
from pathlib import Path

from ragctl.bundle.wheels import metadata
from ragctl.contract.events import Notice, Stream
from ragctl.models import Model

_TEXTS = Path(__file__).with_name("licence_texts")


def write(models: list[Model], wheels: list[Path], folder: Path) -> Stream[None]:
    folder.mkdir()
    if own := distribution("ragctl").read_text("licenses/LICENSE"):
        (folder / "ragctl.txt").write_bytes(own.encode())
    texts = {path.stem: path for path in _TEXTS.iterdir()}
    lines = ["Models. Each was converted from its source, and may have been quantized.", ""]
    for model in models:
        about = model.manifest
        lines.append(f"{model.path.name}: {about.licence}, from {about.source} at {about.revision}")
        if text := texts.get(about.licence.lower()):
            shutil.copyfile(text, folder / text.name)
        else:
            yield Notice(
                f"The bundle names the licence of {about.name} ({about.licence}) but lacks its text."
            )
    if wheels:
        lines += ["", "Python packages. Licence texts are inside the wheels.", "", *map(_describe, wheels)]
    (folder / "NOTICE.txt").write_bytes("\n".join([*lines, ""]).encode())


def _describe(wheel: Path) -> str:
    about = metadata(wheel)
    classified = [c.split(" :: ")[-1] for c in about.get_all("Classifier", []) if c.startswith("License ::")]
    # The old free-text field may hold a whole licence; its first line is the title.
    titled = about.get("License", "").strip().partition("\n")[0]
    licence = about["License-Expression"] or ", ".join(classified) or titled or "not declared"
    return f"{about['Name']} {about['Version']}: {licence}"
