"""The files that a question names, as in "according to roof.pdf"."""

import re

from ragctl.answer.evidence.versions import file_name
from ragctl.answer.tools import Documents
from ragctl.text.words import all_words

_END_OF_A_NAME = re.compile(r"([^\s\"'“‘/\\]+)\.[A-Za-z]\w{1,7}\b")
_NAMESAKES = 2000


def files_named(question: str, documents: Documents) -> list[str]:
    """Their paths. A name that some document speaks of, as a manual does of config.toml, may be the subject."""
    stems = [all_words(stem) for stem in _END_OF_A_NAME.findall(question)]
    openings = [
        each.opening for words in stems if words for each in documents.library.documents(words, _NAMESAKES)
    ]
    named = {
        opening.path: name
        for opening in openings
        if re.search(rf"(?<![\w.-]){re.escape(name := file_name(opening))}(?!\.?\w)", question, re.IGNORECASE)
    }
    longest = {
        name for name in named.values() if not any(other.endswith(f" {name}") for other in named.values())
    }
    return [] if any(map(documents.mentions, longest)) else [path for path in named if named[path] in longest]
