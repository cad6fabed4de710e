"""Which collections a server's clients may name. The service itself would open any in the home."""

from collections.abc import Iterable, Sequence

from ragctl.config import Settings, collection_names
from ragctl.contract.errors import InputError


def own_collections(settings: Settings) -> Sequence[str | None]:
    """Those that are read when a request names none. An index outside the home has no name."""
    return settings.collections or (settings.collection,)


def offered_collections(settings: Settings) -> Sequence[str | None]:
    """A server that was pointed at no index in particular offers all of the home's."""
    if settings.collections or settings.collection != "default":
        return own_collections(settings)
    return collection_names(settings) or own_collections(settings)


def require_among(offered: Sequence[str | None], names: Iterable[str | None]) -> None:
    if any(name is not None and name not in offered for name in names):
        choices = ", ".join(filter(None, offered))
        raise InputError(
            "unknown_collection",
            "This server offers no such collection.",
            f"It offers: {choices}." if choices else "Leave out `collection`.",
        )
