"""How much each point of a document matters: decisions, actions and figures first, and boilerplate not at all."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from ragctl.answer.documents.points import ENVELOPE, Point
from ragctl.answer.evidence.excerpt import term_of
from ragctl.contract.blocks import Kind
from ragctl.text.dates import MONTH_NAMES, date_in
from ragctl.text.words import STOP_WORDS, stems

_SETTLED = "rejected|deferred|postponed|cancell?ed|accepted|adopted|awarded|confirmed|chosen|chose|selected"
_DECISION = re.compile(
    rf"""^(?:decisions?|resolved|resolutions?|conclusions?|outcome|recommendations?)\b
    | (?<!nothing\ was\ )(?<!be\ )\b(?:agreed|decided|approved|voted)\b
    | \b(?:we|i|was|were|been|is|are|has|have|board|committee|team|council)\ (?:\w+\ )?(?:{_SETTLED})\b
    | \bresolved\ (?:to|that)\b | \bmotion\ (?:was\ )?(?:carried|passed)\b | \bgo(?:es|ing)?\ ahead\b
    | \bwe\ (?:recommend|propose|conclude|found)\b | \bcontract\ (?:goes|went|was\ let)\ to\b""",
    re.IGNORECASE | re.VERBOSE,
)
_ACTION = re.compile(
    r"(?i:^(?:actions?|to-?do|next steps?)\b|\baction:|\bdeadline\b|; (?:owner|due)\b)"
    r"|^(?:[A-Z][\w.'-]* ){1,3}to [a-z]+ "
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
    r"|\b\d\d?:\d\d\b"
)
_DATE = re.compile(
    rf"\b(?:\d\d?(?:st|nd|rd|th)? (?:{MONTH_NAMES})|(?:{MONTH_NAMES}) \d\d?)\b(?:,? \d{{4}})?", re.I
)
_POINTS_ELSEWHERE = re.compile(r"\b(?:following|preceding|above|below|former|latter)\b")
_DEFINES = re.compile(r"\b(?:is|are) (?:an?|the)\b| [-–—] |^This (?!is)\w+ (?:\w+s|will)\b")
_BOILERPLATE = re.compile(
    r"""^(?:present|here|attendees?|attending|attendance|in\ attendance|absent|chair(?:ed\ by)?|notes\ by
        |minutes?(?:\ taker)?|authors?|owner|version|revision|date|time|venue|location|status|classification
        |to|cc|from|sent|tel|phone)\b[^.:]{0,12}:
    | ^(?:hi|hello|dear|thanks|thank\ you|many\ thanks|regards|(?:kind|best|warm)\ (?:regards|wishes)|cheers
        |sincerely|yours|apologies|held\ (?:on|at)|(?:good\ )?morning|happy\ new|last\ (?:reviewed|updated)
        |main\ article|welcome|(?:i\ |we\ )?hope|sorry|prepared\ by|written\ by|published|see
        |for\ (?:more|further|details)|sent\ from|next\ meeting)\b
    | \bwrote:$ | \blet\ (?:me|us)\ know\b | \bintended\ (?:only\ for|recipient)\b
    | \bcopyright\b | © | all\ rights\ reserved | permission\ is\ (?:hereby\ )?granted | (?:\.\ ?){5}
    | (?<!\d\ )\bminutes\b.{0,60}\b(?:approved|agreed|accepted|adopted|signed)\b
    | \b(?:approved|accepted)\ the\ minutes\b | \bquor(?:um|ate)\b | \binterests?\ were\b
    | \bno\ matters\ arising\b | \b(?:other|further)\ business\b | \bthe\ next\ meeting\ (?:is|will)\b
    | \b(?:opened|closed|adjourned)\ the\ meeting\b | \bcalled\ to\ order\b
    | \bmeeting\ (?:was\ )?(?:opened|closed|ended|adjourned)\b | \b(?:welcomed|thanked|thanks\ the)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_ROUTINE_HEADING = re.compile(
    r"(?:table of )?contents|index|synopsis|see also|references|bibliography|authors?|acknowledge?ments?|licen[cs]e"
    r"|copyright|legal notices?|disclaimer|contact|attendees|attendance|present|apologies|(?:revision|version) history"
    r"|external links|illustrations|(?:date of )?(?:the )?next meeting|reporting bugs|bug reports|colophon",
    re.IGNORECASE,
)
_KEY_HEADING = re.compile(
    r"\b(?:summary|abstract|conclusions?|recommendations?|findings|results)$",
    re.IGNORECASE,
)
_ASIDE_HEADING = re.compile(
    r"\b(?:appendix|annex|method\w*|examples?|glossary|background|quoted earlier|any other business|aob)\b",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"^(?:note|tip|for example|e\.g|however|also)\b|https?://|\(see\b|\bsection \d", re.I)
_OPENING_HEADING = re.compile(
    r"name|description|introduction|overview|abstract|summary|purpose", re.IGNORECASE
)
_DETAILED_WORDS = 1500  # past this length, what a document is about matters more than any one figure in it
_LEAD = (1.0, 0.8, 0.6, 0.5, 0.4, 0.3)
_STANDS_ALONE = 7  # words, for a sentence from deep in a long document


def is_routine(heading: str) -> bool:
    return _ROUTINE_HEADING.fullmatch(heading) is not None


def is_generic(heading: str) -> bool:
    """It tells a reader nothing of what stands under it."""
    return _OPENING_HEADING.fullmatch(heading) is not None


def is_decision(point: Point) -> bool:
    return bool(_DECISION.search(point.text) or _DECISION.match(point.topic))


def is_action(point: Point) -> bool:
    return bool(_ACTION.search(point.text) or _ACTION.match(point.topic))


def saliences(points: Sequence[Point], title: str, *, is_record: bool) -> list[float]:
    """Of the points of one document. Zero is for what no summary should have.

    With `is_record`, as for minutes, particulars come first however long it is.
    """
    subject = stems(title)
    detail = 1 if is_record else min(_DETAILED_WORDS / max(sum(point.words for point in points), 1), 1)
    worthy = [is_worthy(point) and (detail > 0.5 or _stands_alone(point, subject)) for point in points]
    kept = [point for point, ok in zip(points, worthy, strict=True) if ok]
    counts = Counter(stem for point in kept for stem in point.stems)
    sizes = Counter(point.headings for point in kept)
    top = math.log(max(counts.values(), default=0) + 2)
    lead, seen, found = iter(_LEAD), set(), []
    for point, ok in zip(points, worthy, strict=True):
        if not ok:
            found.append(0.0)
            continue
        text, heading = point.text, "".join(point.headings[-1:])
        early = 0.0 if point.is_row else next(lead, 0.0)
        central = sum(math.log(counts[stem]) for stem in point.stems) / len(point.stems) / top
        size = math.log(sizes[point.headings] + 2)  # what takes up room in a document matters to its author
        bearings = (
            early * (4 - 3.7 * detail)
            + (3 - 2 * detail) * bool(early and point.stems & subject and _DEFINES.search(text))
            + size * (0.25 * detail + (0.4 - 0.25 * detail) * (point.headings not in seen))
            + (2 - detail) * bool(_KEY_HEADING.search(heading) or text.upper().startswith("SUMMARY:"))
            + central * (1.5 - detail)
        )
        aside = (
            _ASIDE.search(text) or _ASIDE_HEADING.search(heading) or (detail < 1 and _is_particular(point))
        )
        found.append((0.5 + detail * _particulars(point) + bearings) * (0.4 if aside else 1))
        seen.add(point.headings)
    return found


def is_worthy(point: Point) -> bool:
    text = point.text
    if _BOILERPLATE.search(text) or ENVELOPE.match(text) or any(map(is_routine, point.headings[-1:])):
        # "Thanks, we accept $38 a roll" is more than a greeting.
        return bool(re.search(r"[$€£¥]\s?\d|\d\s?%", text)) and bool(point.stems)
    if text.endswith(":") or text.split()[-1] in STOP_WORDS or len(point.stems) < 2:
        return False
    if point.is_row or point.piece.kind is Kind.LIST:
        return True
    if not _is_finished(text) and date_in(text) and point.words < _STANDS_ALONE and ": " not in text:
        return False  # a dateline
    wordy = sum(word.strip(".,;:()").isalpha() for word in text.split()) > point.words / 2
    return bool(_AMOUNT.search(text) or _DATE.search(text)) or (
        wordy and point.words > (3 if _is_finished(text) else 4)
    )


def _particulars(point: Point) -> float:
    """A sum of money says more than another quantity, and that more than a date."""
    text = _DATE.sub(" ", point.text)
    return (
        2.5 * is_decision(point)
        + 1.0 * is_action(point)
        + 0.5 * bool(_RULE.search(text) or _CHANGE.search(text))
        + 0.6 * (text != point.text)
        + (0, 1.2, 1.5)[min(len(_AMOUNT.findall(text)), 2)]
        + 0.4 * bool(re.search(r"[$€£¥%]", text))
        + 0.5 * (point.is_row and not is_action(point))
    )


def _stands_alone(point: Point, subject: set[str]) -> bool:
    """A whole sentence, or the line with which a manual page names its subject."""
    text = point.text
    opens = text[0].isupper() or bool(stems(text.split()[0]) & subject)
    is_long_enough = point.words >= _STANDS_ALONE or is_generic(point.topic)
    leans = _POINTS_ELSEWHERE.search(text) or (point.leans_back and not _DEFINES.match(text))
    return point.topic.lower() == "name" or (opens and is_long_enough and _is_finished(text) and not leans)


def _is_finished(text: str) -> bool:
    return text.rstrip("\"'”’)").endswith((".", "!", "?"))


def _is_particular(point: Point) -> bool:
    """One option of many, or one step."""
    return bool(term_of(point.passage)) or point.piece.kind is not Kind.PROSE
