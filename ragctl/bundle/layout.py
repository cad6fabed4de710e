"""What a bundle may hold, and where. A name that passes here stays inside its target on every system."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from ragctl.store.location import ENCRYPTED_NAME, PLAIN_NAME

MANIFEST = "manifest.json"
INSTALLER = "__main__.py"  # under this name Python runs it from inside the archive
MODELS = "models"
INDEX = "index"
WHEELS = "wheels"
LICENCES = "licences"
DATABASES = (PLAIN_NAME, ENCRYPTED_NAME)

_PLACES = re.compile(
    "|".join(
        [
            *map(re.escape, [INSTALLER, *(f"{INDEX}/{name}" for name in DATABASES)]),
            rf"{INDEX}/[^/]+\.usearch",
            rf"{MODELS}/\w[^/]*/.+",
            rf"{WHEELS}/\w[^/]*\.whl",
            rf"{LICENCES}/[^/]+",
        ]
    )
)
# Windows reads these as drives, streams, separators or devices, and drops a final dot or space.
_UNSAFE_PART = re.compile(
    r"^$|[\x00-\x1f\ud800-\udfff<>:\"\\|?*]|[. ]$|^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)",
    re.IGNORECASE,
)


def is_safe(name: str) -> bool:
    return not any(_UNSAFE_PART.search(part) for part in name.split("/"))


def faults(names: Collection[str]) -> Iterator[str]:
    """Why these files cannot make a bundle, a line for each fault."""
    files = Counter(map(_case_folded, names))
    folders = {str(parent) for name in files for parent in PurePosixPath(name).parents}
    for name in names:
        folded = _case_folded(name)
        if not is_safe(name):
            yield f"{name!r} is not a safe path"
        elif name != MANIFEST and not _PLACES.fullmatch(name):
            yield f"{name} has no place in a bundle"
        elif files[folded] > 1 or folded in folders:
            yield f"{name} occurs more than once"
    for name, count in Counter(map(_case_folded, model_names(names))).items():
        if count > 1:
            yield f"{MODELS}/{name} occurs more than once"


def inside(folder: str, names: Collection[str]) -> list[str]:
    """The names under `folder`, relative to it."""
    return [name.removeprefix(f"{folder}/") for name in names if name.startswith(f"{folder}/")]


def model_names(names: Collection[str]) -> list[str]:
    return sorted({name.partition("/")[0] for name in inside(MODELS, names)})


def _case_folded(name: str) -> str:
    """Windows and macOS ignore case, and macOS also how an accent is composed."""
    return unicodedata.normalize("NFC", name).casefold()
