"""Which collections a server's clients may name. The service itself would open any in the home."""

from collections.abc import Iterable, Sequence

from ragctl.config import Settings
from ragctl.contract.errors import InputError


def offered_collections(settings: Settings) -> Sequence[str | None]:
    """Those that were named, or else the current one. An index outside the home has no name."""
    return settings.collections or (settings.collection,)


def require_offered(settings: Settings, names: Iterable[str | None]) -> None:
    offered = offered_collections(settings)
    if any(name is not None and name not in offered for name in names):
        choices = ", ".join(filter(None, offered))
        raise InputError(
            "unknown_collection",
            "This server offers no such collection.",
            f"It offers: {choices}." if choices else "Leave out `collection`.",
        )
