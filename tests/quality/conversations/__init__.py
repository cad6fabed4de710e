"""Model-written conversations, each NAME.txt about the documents in the folder NAME.

A line is `MESSAGE -> READING || ANSWER`, and a blank line starts afresh. A message with no reading must be left as
it is. A reading is compared by its stems, and may leave out the words in brackets.
"""

import re
from pathlib import Path
from typing import NamedTuple

from ragctl.text.words import stems

FOLDER = Path(__file__).parent
_IMMATERIAL = stems("much many me more not too also then up about tell have")


class Line(NamedTuple):
    message: str
    reading: str
    answer: str

    def accepts(self, text):
        reading = self.reading or self.message
        required = stems(re.sub(r"\[.*?]", "", reading)) - _IMMATERIAL
        return required <= stems(text) - _IMMATERIAL <= stems(reading) | stems(self.message)


def conversations(name):
    for block in (FOLDER / f"{name}.txt").read_text("utf-8").split("\n\n"):
        parts = (line.split("||") for line in block.splitlines())
        yield [Line(*said.strip().partition(" -> ")[::2], answer.strip()) for said, answer in parts]
