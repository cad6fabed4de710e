"""Parts a reply's own words from the earlier messages that it quotes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ragctl.extract.mail.lines import Line

_WROTE = r"(?:wrote|writes|schrieb|a écrit|escribió|ha scritto|schreef|escreveu|skrev|napisał\S*)"
_ATTRIBUTION = re.compile(rf".*\b{_WROTE}\b[^:]*:", re.IGNORECASE)
_DATED_OPENING = re.compile(r"(?:On|Am|Le|El|Il|Op|Em|Den) .*\d")
_SEPARATOR = re.compile(
    r"-{2,} ?(?:original|forwarded|ursprüngliche|weitergeleitete|message d'origine|mensaje original)[\w ]*-{2,}"
    r"|begin forwarded message:|_{20,}",
    re.IGNORECASE,
)
_FIELDS = {
    "from": "from|von|de|da|van|från|fra",
    "date": "sent|date|gesendet|datum|envoyé|enviado(?: el)?|fecha|inviato|data|verzonden|skickat",
    "to": "to|cc|bcc|reply-to|an|à|a|para|aan|till|importance|attachments",
    "subject": "subject|betreff|objet|asunto|oggetto|onderwerp|assunto|ämne",
}
_FIELD = re.compile(
    rf"\*?(?:{'|'.join(f'(?P<{name}>{words})' for name, words in _FIELDS.items())})\s?:\*?\s*", re.IGNORECASE
)
_MAX_HEADER_LINES = 20
_MAX_LINE_CHARS = 300


class Quote(NamedTuple):
    attribution: str  # who wrote it and when, in the words of the reply
    date: str  # the part of that which may hold a date
    lines: list[Line]


def split_quotes(lines: Sequence[Line]) -> tuple[list[Line], list[Quote]]:
    own = Quote("", "", [])
    quotes: list[Quote] = []
    current = {0: own}  # the message that is speaking at each depth
    at = 0
    while at < len(lines):
        line = lines[at]
        if found := _header(lines, at) or _attribution(lines, at):
            quote, at = found
            at = _next_filled(lines, at)
            # What is not marked as quoted runs to the end. After what is, the reply may go on.
            depth = max(line.depth, lines[at].depth if at < len(lines) else 0)
            current = {above: speaker for above, speaker in current.items() if above < depth} | {depth: quote}
            quotes.append(quote)
            continue
        if line.depth not in current:
            quotes.append(current.setdefault(line.depth, Quote("", "", [])))
        if at and lines[at - 1].depth != line.depth:
            current[line.depth].lines.append(Line(""))
        current[line.depth].lines.append(line)
        at += 1
    return own.lines, [
        quote for quote in quotes if quote.attribution or any(line.text for line in quote.lines)
    ]


def _attribution(lines: Sequence[Line], at: int) -> tuple[Quote, int] | None:
    """A line such as "On 3 Nov, Pia wrote:", which may be wrapped; and where it ends."""
    text, stop = lines[at].text.strip(), at + 1
    if len(text) > _MAX_LINE_CHARS:
        return None
    dated = _DATED_OPENING.match(text)
    if dated and not text.endswith((":", ".")) and stop < len(lines) and lines[stop].depth == lines[at].depth:
        text, stop = f"{text} {lines[stop].text.strip():.{_MAX_LINE_CHARS}}", stop + 1
    if not (text.endswith(":") and _ATTRIBUTION.fullmatch(text)):
        return None
    following = _next_filled(lines, stop)
    is_marked = following < len(lines) and lines[following].depth > lines[at].depth
    by_a_mailer = dated and re.search(r"\d:\d\d|@", text)
    return (Quote(text, text, []), stop) if is_marked or by_a_mailer else None


def _header(lines: Sequence[Line], at: int) -> tuple[Quote, int] | None:
    """The From, Sent and Subject lines that Outlook puts above what it quotes; and where they end."""
    first = lines[at].text.strip()
    announced = _SEPARATOR.fullmatch(first)
    start = stop = _next_filled(lines, at + 1) if announced else at
    fields: dict[str, str] = {}
    for position in range(start, min(start + _MAX_HEADER_LINES, len(lines))):
        text = lines[position].text.strip()
        if field := _FIELD.match(text):
            fields.setdefault(field.lastgroup or "", text[field.end() :])
            stop = position + 1
        elif not fields or (text and ("subject" in fields or not lines[position - 1].text.strip())):
            break  # else it is a gap, or the rest of a long list of addresses
    # "From: Leeds, To: York, Date: 3 May" is a journey.
    is_mail = {"from", "date"} <= fields.keys() and ("subject" in fields or "@" in fields["from"])
    if not (is_mail or (announced and not first.startswith("_"))):
        return None
    shown = "; ".join(filter(None, (line.text.replace("*", "").strip() for line in lines[start:stop])))
    return Quote(shown, fields.get("date", ""), []), stop


def _next_filled(lines: Sequence[Line], at: int) -> int:
    while at < len(lines) and not lines[at].text.strip():
        at += 1
    return at
