"""The names that the shell's Tab key offers. It must stay quick, and say nothing when something is wrong."""

from collections.abc import Callable

from ragctl.config import Settings, collection_names, load_settings
from ragctl.contract.errors import RagctlError


def collections() -> list[str]:
    try:
        return collection_names(_settings())
    except RagctlError:
        return []


def models(role: str | None = None, *, built: bool = True) -> Callable[[], list[str]]:
    """Those of `role`, or of any. Unless they must be `built`, the catalogue's others are offered too."""

    def names() -> list[str]:
        from ragctl.models.resolve import list_models

        try:
            known = list_models(_settings()).models
        except RagctlError:
            return []
        return [model.name for model in known if role in (None, model.role) and (model.built or not built)]

    return names


def _settings() -> Settings:
    return load_settings(key="")  # a Tab must not run RAGCTL_KEY_COMMAND
