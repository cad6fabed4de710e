"""Which models exist: the catalogue of known ones, the manifests of those built, and the rule that picks one."""

from ragctl.models.catalogue import CATALOGUE, DEFAULTS, catalogue_entry
from ragctl.models.manifest import (
    FORMAT_VERSION,
    MANIFEST_FILE,
    PRECISIONS,
    Builder,
    Identity,
    Kernel,
    Manifest,
    Model,
    Role,
    damaged,
    file_sha256,
    load,
)
from ragctl.models.resolve import chosen_name, find, find_folder, installed, model_folders

__all__ = [
    "CATALOGUE", "DEFAULTS", "FORMAT_VERSION", "MANIFEST_FILE", "PRECISIONS", "Builder", "Identity", "Kernel",
    "Manifest", "Model", "Role", "catalogue_entry", "chosen_name", "damaged", "file_sha256",
    "find", "find_folder", "installed", "load", "model_folders",
]  # fmt: skip
