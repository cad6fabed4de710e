"""Where an index is, and what opens it."""

from dataclasses import dataclass, field
from pathlib import Path

PLAIN_NAME = "index.sqlite"
ENCRYPTED_NAME = "index.sqlcipher"


@dataclass(frozen=True)
class Location:
    folder: Path
    passphrase: str | None = field(default=None, repr=False)
    collection: str | None = None  # its name, if it is one of the home's

    @property
    def is_encrypted(self) -> bool:
        return (self.folder / ENCRYPTED_NAME).exists()

    @property
    def database(self) -> Path:
        """If both files are there, encrypting was interrupted at its last step, and the encrypted one is whole."""
        return self.folder / (ENCRYPTED_NAME if self.is_encrypted else PLAIN_NAME)
