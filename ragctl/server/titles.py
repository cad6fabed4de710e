"""Recognises a chat front end's request for a conversation's title, which it sends as if the user had asked."""

import json
import re
import textwrap
from collections.abc import Sequence

from ragctl.contract.requests import Turn

_TITLE_CHARS = 80
_PROMPT_CHARS = 4000  # enough for the instruction, and the start of the conversation that it quotes

# An order to make one up, of this very conversation. A question about a document's title is not that.
_ORDER = re.compile(
    r"(?:^|[.:,] |\bplease )\s*(?:generate|create|write|provide|give|suggest|reply with|summari[sz]e)\b"
    r"(?=[^.?\n]*\b(?:a|an|word|short)\b[^.?\n]*\btitle\b)"
    r"(?=[^.?\n]*\b(?:this|the|our|following|above) (?:chat|conversation)\b)",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED_QUESTION = re.compile(r"^\W{0,3}(?:user|human):\s*(.+)", re.IGNORECASE | re.MULTILINE)


def title_asked_for(turns: Sequence[Turn]) -> str | None:
    """The conversation's first question, if the last turn asks for its title."""
    prompt = turns[-1].text[:_PROMPT_CHARS]
    quoted = _QUOTED_QUESTION.search(prompt)
    instruction = prompt[: quoted.start()] if quoted else prompt
    earlier = (turn.text for turn in turns[:-1] if turn.role == "user" and turn.text.strip())
    question = next(earlier, quoted[1].strip('"') if quoted else None)
    if not (question and _ORDER.search(instruction)):
        return None
    title, *rest = textwrap.wrap(" ".join(question[:_PROMPT_CHARS].split()), _TITLE_CHARS) or [""]
    title += "…" * bool(rest)
    return json.dumps({"title": title}, ensure_ascii=False) if '"title":' in instruction else title
