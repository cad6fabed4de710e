"""How much each point of a document matters: decisions, actions and figures first, and boilerplate not at all."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from ragctl.answer.documents.points import ENVELOPE, Point
from ragctl.answer.evidence.excerpt import term_of
from ragctl.contract.blocks import Kind
from ragctl.text.dates import MONTH_NAMES
from ragctl.text.words import stems

_SETTLED = "agreed|decided|approved|rejected|deferred|postponed|cancell?ed|accepted|adopted|awarded|confirmed"
DECISION = re.compile(
    rf"""^(?:decisions?|resolved|resolution|conclusion|outcome|recommendation)\b | \b(?:agreed|decided|approved)\b
    | \b(?:we|i|was|were|been|is|are|board|committee|team|council)\ (?:\w+\ )?(?:{_SETTLED})\b
    | \b(?:resolved|voted)\ (?:to|that)\b | \bwe\ (?:recommend|propose|conclude|found)\b | \bgo(?:es|ing)?\ ahead\b""",
    re.IGNORECASE | re.VERBOSE,
)
ACTION = re.compile(
    r"(?i:^(?:actions?|to-?do|next steps?)\b|\baction:|\bdeadline\b)|^(?:[A-Z][\w.'-]* ){1,3}to [a-z]+ "
    r"|\b(?:[A-Z][\w.'-]*|we) will (?!be\b)|\b(?:We|I|we)['’]ll\b"
)
_RULE = re.compile(
    r"\b(?:must|shall|never|required?|not allowed|prohibited|may not|do not|only|entitled)\b", re.I
)
_CHANGE = re.compile(
    r"\b(?:will|moved?|rose|fell|increased?|reduced?|delayed|from now|no longer|because)\b", re.I
)
_AMOUNT = re.compile(
    r"[$€£¥]\s?\d|\d\s?(?:%|°)|\b(?:\d[\d.,]*|two|three|four|five|six|seven|eight|nine|ten|twelve)[ -][a-zA-Z]"
    rf"|\b\d\d?:\d\d\b|(?i:\b(?:{MONTH_NAMES}) \d)"
)
_DEFINES = re.compile(r"\b(?:is|are) (?:an?|the)\b| [-–—] |^This \w+ (?:\w+s|will)\b")
_BOILERPLATE = re.compile(
    r"""^(?:present|attendees?|attending|attendance|in\ attendance|apologies|absent|chair(?:ed\ by)?|minutes?(?:\ taker)?
        |authors?|owner|version|revision|date|time|venue|location|status|classification|to|cc|from|sent|tel|phone)\b[^.:]{0,12}:
    | ^(?:hi|hello|dear|thanks|thank\ you|many\ thanks|regards|(?:kind|best|warm)\ (?:regards|wishes)|cheers|sincerely|yours
        |welcome|(?:i\ |we\ )?hope|sorry|prepared\ by|written\ by|published|see|for\ (?:more|further|details)|sent\ from)\b
    | \bwrote:$ | \blet\ (?:me|us)\ know\b | \bcopyright\b | © | all\ rights\ reserved | permission\ is\ (?:hereby\ )?granted
    | \bintended\ (?:only\ for|recipient)\b | \bminutes\ of\ the\b | \bquorum\b | conflicts?\ of\ interest\ were
    | \b(?:other|further)\ business\b | \b(?:opened|closed|adjourned)\ the\ meeting\b | \bcalled\ to\ order\b
    | \bmeeting\ (?:was\ )?(?:opened|closed|ended|adjourned)\b | \b(?:welcomed|thanked|thanks\ the)\b | (?:\.\ ?){5}""",
    re.IGNORECASE | re.VERBOSE,
)
_ROUTINE_HEADING = re.compile(
    r"(?:table of )?contents|index|synopsis|see also|references|bibliography|authors?|acknowledge?ments?|licen[cs]e"
    r"|copyright|legal notices?|disclaimer|contact|attendees|attendance|present|apologies|(?:revision|version) history",
    re.IGNORECASE,
)
_KEY_HEADING = re.compile(
    r"\b(?:summary|abstract|conclusions?|recommendations?|decisions?|actions|action items|findings|results|next steps)$",
    re.IGNORECASE,
)
_ASIDE_HEADING = re.compile(
    r"\b(?:appendix|annex|method\w*|examples?|glossary|quoted earlier)\b", re.IGNORECASE
)
_ASIDE = re.compile(
    r"^(?:note|tip|for example|e\.g|however|also|next meeting)\b|https?://|\(see\b|\bsection \d", re.I
)
_DETAILED_WORDS = 1500  # past this length, what a document is about matters more than any one figure in it
_LEAD = (1.0, 0.7, 0.5, 0.3)


def is_routine(heading: str) -> bool:
    return _ROUTINE_HEADING.fullmatch(heading) is not None


def saliences(points: Sequence[Point], title: str) -> list[float]:
    """Of the points of one document. Zero is for what no summary should have."""
    worthy = [_is_worthy(point) for point in points]
    counts = Counter(stem for point, ok in zip(points, worthy, strict=True) if ok for stem in point.stems)
    top = math.log(max(counts.values(), default=0) + 2)
    detail = min(_DETAILED_WORDS / max(sum(point.words for point in points), 1), 1)
    subject, lead, seen, found = stems(title), iter(_LEAD), set(), []
    for point, ok in zip(points, worthy, strict=True):
        if not ok:
            found.append(0.0)
            continue
        text, heading = point.text, "".join(point.headings[-1:])
        early = 0.0 if point.is_row else next(lead, 0.0)
        central = sum(math.log(counts[stem]) for stem in point.stems) / len(point.stems) / top
        particulars = (
            1.5 * bool(DECISION.search(text))
            + 1.0 * bool(ACTION.search(text))
            + 0.5 * bool(_RULE.search(text) or _CHANGE.search(text))
            + (0, 1.2, 1.5)[min(len(_AMOUNT.findall(text)), 2)]
            + 1.0 * point.is_row
        )
        bearings = (
            early * (3 - 2.5 * detail)
            + 1.5 * bool(early and point.stems & subject and _DEFINES.search(text))
            + 0.4 * (point.headings not in seen)
            + 1.0 * bool(_KEY_HEADING.search(heading))
            + central * (1.5 - detail)
        )
        aside = (
            _ASIDE.search(text) or _ASIDE_HEADING.search(heading) or (detail < 1 and _is_particular(point))
        )
        found.append((0.5 + detail * particulars + bearings) * (0.4 if aside else 1))
        seen.add(point.headings)
    return found


def _is_worthy(point: Point) -> bool:
    text = point.text
    if _BOILERPLATE.search(text) or ENVELOPE.match(text) or any(map(is_routine, point.headings[-1:])):
        # "Thanks, we accept $38 a roll" is more than a greeting.
        return bool(re.search(r"[$€£¥]\s?\d|\d\s?%", text))
    if text.endswith(":") or len(point.stems) < 2:
        return False
    is_sentence = point.words > 3 and text.rstrip("\"'”’)").endswith((".", "!", "?"))
    wordy = sum(word.strip(".,;:()").isalpha() for word in text.split()) > point.words / 2
    return (
        point.is_row
        or bool(_AMOUNT.search(text))
        or (wordy and (is_sentence or point.piece.kind is Kind.LIST or point.words > 4))
    )


def _is_particular(point: Point) -> bool:
    """One option of many, or one step."""
    return bool(term_of(point.passage)) or point.piece.kind is not Kind.PROSE
