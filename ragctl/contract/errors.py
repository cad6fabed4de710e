"""The failures a user can act on. Each says what failed, on what, and what to do about it."""

from ragctl.contract.extras import how_to_install


class RagctlError(Exception):
    """Base of every expected failure. Scripts match on `code`, so a code is never renamed."""

    def __init__(self, code: str, message: str, hint: str = "") -> None:
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".strip()


class InputError(RagctlError):
    """The request, or a file that it names, is malformed."""


class PartialError(RagctlError):
    """The work stopped midway, on a full disk for example. What was finished is kept."""


class BusyError(RagctlError):
    """Another writer holds the index, or a queue is full. The same request may succeed later."""


class RefusedError(RagctlError):
    """Something that the request needs is missing or does not match. Nothing was changed."""


class UnreachableError(RefusedError):
    """The server that has the index does not answer, or has stopped answering."""

    @classmethod
    def at(cls, place: str, cause: object) -> "UnreachableError":
        return cls(
            "index_unreachable",
            f"The index at {place} cannot be reached: {str(cause).rstrip('.')}.",
            "Check the address, and that the server is running.",
        )


def no_vectors() -> RefusedError:
    return RefusedError("no_vectors", "The index has no vectors yet.", "Add them with: ragctl index")


def missing_extra(extra: str, purpose: str) -> RefusedError:
    return RefusedError(
        "missing_extra",
        f"{purpose} needs ragctl's [{extra}] extra, which is not installed.",
        how_to_install(extra),
    )
