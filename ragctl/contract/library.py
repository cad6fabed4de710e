"""What an answer may ask about whole documents."""

from typing import Protocol


class Library(Protocol): ...
