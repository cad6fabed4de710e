"""Which model a role gets, and where it is installed."""

from pathlib import Path

from ragctl.config import Settings
from ragctl.contract.errors import RefusedError
from ragctl.contract.results import ModelsResult, ModelStatus
from ragctl.models.catalogue import CATALOGUE, DEFAULTS, catalogue_entry
from ragctl.models.manifest import MANIFEST_FILE, Model, Role, load


def chosen_name(
    settings: Settings, role: Role, requested: str | None = None, of_index: str | None = None
) -> str:
    """The request's choice beats the settings', then the model that the index was made with, then the default."""
    return requested or getattr(settings, role) or of_index or DEFAULTS[role]


def find(models_dir: Path, name: str) -> Model | None:
    """The model installed under this name, or else built from this hub id or folder."""
    folder = find_folder(models_dir, name)
    return load(folder) if folder else None


def find_folder(models_dir: Path, name: str) -> Path | None:
    folders = {folder.name: folder for folder in model_folders(models_dir)}
    if name in folders:
        return folders[name]
    entry = catalogue_entry(name)
    if entry and entry.name in folders:
        return folders[entry.name]
    return next((m.path for m in installed(models_dir) if m.manifest.source.lower() == name.lower()), None)


def installed(models_dir: Path) -> list[Model]:
    """Every model with a readable manifest, by name. One damaged model does not hide the others."""
    models = []
    for folder in model_folders(models_dir):
        try:
            models.append(load(folder))
        except RefusedError:
            continue
    return models


def model_folders(models_dir: Path) -> list[Path]:
    # Dotted folders are downloads and builds under way.
    manifests = models_dir.glob(f"*/{MANIFEST_FILE}")
    return sorted(path.parent for path in manifests if not path.parent.name.startswith("."))


def list_models(settings: Settings) -> ModelsResult:
    built = {model.manifest.name: status_of(model) for model in installed(settings.models)}
    known = {
        name: ModelStatus(name, entry.role, entry.source, built=False, default=name in DEFAULTS.values())
        for name, entry in CATALOGUE.items()
    }
    return ModelsResult(list((known | built).values()))


def status_of(model: Model) -> ModelStatus:
    manifest = model.manifest
    default = manifest.name in DEFAULTS.values()
    return ModelStatus(
        manifest.name, manifest.role, manifest.source, True, default, manifest.precision, str(model.path)
    )
