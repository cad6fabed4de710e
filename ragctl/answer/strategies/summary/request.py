"""Whether a question asks for a summary, and of what."""

import re
from typing import NamedTuple

_LENGTH = re.compile(
    r",? (?:in|within|using) (?:about |under |at most |no more than )?([1-9]\d{0,3}) words(?: or (?:less|fewer))?",
    re.I,
)
_MANNER = re.compile(
    r",? (?:for me|please|briefly|in (?:brief|short|a nutshell|a (?:few|couple of) \w+|a paragraph))\b", re.I
)
_POLITE = r"(?:(?:please|briefly|quickly|can you|could you|would you|i need|i want|i['’]d like),? )*"
_DIGEST = (
    r"(?:summary|overview|recap|gist|run-?down|synopsis|digest|tl;?dr|highlights|take-?aways"
    r"|(?:key|main) (?:points|take-?aways|findings|messages))"
)
_EXPLICIT = [
    rf"{_POLITE}(?:summari[sz]e|sum up|recap|tl;?dr(?: of| on)?|(?:brief me|catch me up|fill me in) on):? (?P<subject>.+)",
    rf"{_POLITE}(?:(?:give|write|provide|make|get|show)(?: me| us)? |what(?:['’]s| is| are| were) )?(?:an? |the )?"
    rf"(?:(?:short|brief|quick|high-level|executive) )*{_DIGEST} (?:of|from|on|in|for) (?P<subject>.+)",
]
# These ask for a summary only if the subject is a document.
_IMPLICIT = [
    r"what (?:happened|went on|came up|(?:was|got) (?:discussed|said|covered)|did we (?:discuss|cover)) (?:at|in|during) (?P<subject>.+)",
    r"what(?: was| got| did we| decisions were| were the)? (?P<decisions>decided?|agreed?|made|taken|decisions) (?:at|in|from|of) (?P<subject>.+)",
    r"what(?:['’]s| is| was| are| were) (?P<subject>.+?) (?:all )?about",
    r"what(?:['’]s| is) in (?P<subject>.+)",
    r"what (?:does|do|did) (?P<subject>.+) (?:say|cover|contain)",
    r"(?:outline|go over|walk me through) (?P<subject>.+)",
    rf"(?!(?:how|wh\w+|is|are|can|do|does)\b)(?P<subject>.+) {_DIGEST}",
]
_FORMS = [(re.compile(form, re.IGNORECASE), form in _EXPLICIT) for form in _EXPLICIT + _IMPLICIT]


class Wanted(NamedTuple):
    subject: str
    is_explicit: bool
    words: int | None  # the length that the question gives
    decisions: bool  # and nothing else


def wanted_by(question: str) -> Wanted | None:
    text = " ".join(question.split()).rstrip("?.! ")
    length = _LENGTH.search(text)
    text = _MANNER.sub("", _LENGTH.sub("", text))
    for form, is_explicit in _FORMS:
        if match := form.fullmatch(text):
            words = int(length[1]) if length else None
            return Wanted(match["subject"], is_explicit, words, "decisions" in match.groupdict())
    return None
