"""Whether a question asks for a summary, and of what."""

import re
from typing import NamedTuple

_LENGTH = re.compile(
    r",? (?:in|within|using) (?:about |under |at most |no more than )?([1-9]\d{0,3}) words(?: or (?:less|fewer))?",
    re.I,
)
_MANNER = re.compile(
    r"(?:^|,? )(?:for me|please|briefly|in (?:brief|short|a nutshell|(?:a few|a couple of|two|three) \w+"
    r"|(?:a|one) paragraph))\b",
    re.IGNORECASE,
)
_POLITE = r"(?:(?:please|briefly|quickly|can you|could you|would you|i need|i want|i['’]d like),? )*"
_DIGEST = (
    r"(?:summary|overview|recap|gist|run-?down|synopsis|digest|tl;?dr|highlights|take-?aways|upshot"
    r"|(?:key|main) (?:points|take-?aways|findings|messages|terms|topics|items|rules|provisions|facts))"
)
_WHAT_IS = r"what(?:['’]s| is| are| was| were)"
_GIVE = rf"(?:(?:give|write|provide|make|get|show|list|tell)(?: me| us)? |{_WHAT_IS} )?(?:an? |the )?"
_KINDS = (
    r"(?:(?:key|main) )?(?P<focus>(?:decisions|resolutions|outcomes?|action items|action points|actions|next steps)"
    r"(?: and [\w ]+?)?)"
)
_AT = r"(?:at|in|during|from|of|on|by)"
_EXPLICIT = [
    rf"(?:summari[sz]e|sum up|recap) (?:the )?{_KINDS}(?: \w+)? {_AT} (?P<subject>.+)",
    r"(?:summari[sz]e|sum up|recap|tl;?dr(?: of| on)?|(?:brief me|catch me up|fill me in) on):? (?P<subject>.+)",
    rf"{_GIVE}(?:(?:short|brief|quick|high-level|executive|one-paragraph) )*{_DIGEST}(?: \w+ed)? "
    r"(?:of|from|on|in|for|at) (?P<subject>.+)",
]
# These ask for a summary only if the subject is a document.
_IMPLICIT = [
    r"what (?:happened|went on|came up|came out|(?:topics )?(?:was|were|got) (?:discussed|said|covered|raised)"
    rf"(?: and \w+)?) {_AT} (?P<subject>.+)",
    rf"what (?:was|got) (?P<focus>decided|agreed) {_AT} (?P<subject>.+)",
    rf"(?:wh(?:at|ich) |{_GIVE}){_KINDS}(?: were \w+| came out| arose| \w+ed)? {_AT} (?P<subject>.+)",
    r"what did (?P<meeting>.+?) (?:(?P<focus>decide|agree)|discuss|cover|talk about) (?:at|in|on) (?P<subject>.+)",
    rf"{_WHAT_IS} (?P<subject>.+?) (?:all )?about",
    r"what(?:['’]s| is) in (?P<subject>.+)",
    r"what (?:does|do|did) (?P<subject>.+) (?:say|cover|contain|require|conclude|find)",
    r"(?:outline|go over|walk me through|tell me about) (?P<subject>.+)",
    rf"(?!(?:how|wh\w+|is|are|can|do|does)\b)(?P<subject>.+) {_DIGEST}",
]
_FORMS = [(re.compile(_POLITE + form, re.IGNORECASE), form in _EXPLICIT) for form in _EXPLICIT + _IMPLICIT]
_MOST_WORDS = 40


class Wanted(NamedTuple):
    subject: str
    is_explicit: bool
    words: int | None  # the length that the question gives
    decisions: bool
    actions: bool  # with neither, everything is wanted

    @property
    def is_of_a_committee(self) -> bool:
        """What happened there is in its minutes, though the question does not say so."""
        return re.search(r"\b(?:committee|board|council|forum|group|team)\b", self.subject, re.I) is not None


def wanted_by(question: str) -> Wanted | None:
    text = " ".join(question.split()).rstrip("?.! ")
    if len(text.split()) > _MOST_WORDS:
        return None
    length = _LENGTH.search(text)
    text = _MANNER.sub("", _LENGTH.sub("", text)).lstrip(", ")
    for form, is_explicit in _FORMS:
        if match := form.fullmatch(text):
            found = {name: value for name, value in match.groupdict().items() if value}
            focus = found.get("focus", "").lower()
            return Wanted(
                f"{found['meeting']} meeting of {found['subject']}"
                if "meeting" in found
                else found["subject"],
                is_explicit,
                int(length[1]) if length else None,
                decisions=bool(re.search("deci|agree|resol", focus)),
                actions=bool(re.search("action|steps", focus)),
            )
    return None
