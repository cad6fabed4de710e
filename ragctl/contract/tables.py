"""What an answer may ask of the indexed tables."""

from typing import Protocol


class Tables(Protocol): ...
