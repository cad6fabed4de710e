"""What changed between two versions of a document."""

import re
from collections.abc import Sequence

from ragctl.answer.decision import Claim, Decision
from ragctl.answer.documents.naming import (
    Match,
    Name,
    are_kin,
    file_name,
    is_mail,
    is_periodical,
    matches,
    newness,
)
from ragctl.answer.documents.points import points_of
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.answer.strategies.compare.differences import Pair, aligned
from ragctl.contract.library import Document, Library
from ragctl.contract.passages import Effort, Passage
from ragctl.text.words import stems

WORDS = 120
_WHOLE, _IN_ONE_RESPECT = 0.9, 0.7  # confidences; neither is fitted
_RERANKED, _NEARLY_AS_RELEVANT = 16, 2.0
_SMALL_SECTION = 6
_LIKELIEST = 3
_UP, _DOWN = r"increased?|go(?:ne)? up|risen?", r"decreased?|go(?:ne)? down|fall(?:en)?"
_MOVED = f"{_UP}|{_DOWN}"
_CHANGED = re.compile(
    r"^what(?:['’]s| \w+)? (?:been )?(?:changed|new|different)\b|\bwhat changed\b"
    r"|^(?!.*\b(?:how|can|may|must|should|needs?|requires?|who)\b).*\bchanges\b(?: \w+){0,3} "
    r"(?:to|in|between|from|since)\b"
    rf"|^(?:(?:how|by how) (?:\w+ )?)?(?:has|have|did)\b(?! (?:i|we|you|they)\b).* (?:changed?|{_MOVED})\b",
    re.IGNORECASE,
)
_COMPARES = re.compile(r"\b(?:vs|versus|compar\w+|differ\w*|than)\b", re.IGNORECASE)
_ASKING = re.compile(
    r"\b(?:chang\w+|differ\w*|compar\w+|vs|versus|since|against|made|much|many|main|key|list|summari[sz]e|show"
    rf"|tell|{_MOVED}|higher|lower|more|less|now|before|anything)\b|(?<=['’]s) new|(?<= is) new",
    re.IGNORECASE,
)
_BETWEEN = re.compile(r"\b(?:and|to|with|than|vs|versus|against|(?=from|since))\b", re.IGNORECASE)


def decide(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Decision | None:
    text = gatherer.question.text
    phrases = _BETWEEN.split(re.sub(r"(?i)^what(?:['’]s| is) new", "", text))
    marks = [(p, name) for p in phrases if (name := Name.of(p)).is_dated or name.is_older or name.is_newer]
    if not (_CHANGED.search(text) or (_COMPARES.search(text) and (marks[1:] or "versions" in text))):
        return None
    name = Name.of(_ASKING.sub(" ", " ".join(phrases)))
    found = [candidate.passage for candidate in candidates[:1]]
    if marks and name.words:  # dates draw a search to whatever else has them
        found = gatherer.documents.search(
            " ".join(name.words), _LIKELIEST, Effort(depth=0), gatherer.timeline
        )
    versions, respect = _versions(gatherer.documents.library, name, found)
    if len(versions) < 2:
        return None
    if is_periodical(versions[0].opening) and (len(marks) < 2 or (respect and not _CHANGED.search(text))):
        return None  # a meeting's own minutes say what it changed, and a figure of two is looked up in each
    chosen = _chosen(versions, marks)
    if chosen is None:
        known = ", ".join(file_name(version.opening) for version in versions[-5:])
        return Decision(
            candidates, reason=f"The question names no two of the versions that there are: {known}."
        )
    old, new = chosen
    pairs = aligned(*(list(points_of(version.read())) for version in chosen))
    if pairs is None:
        return Decision(candidates, reason="The two versions differ in too many places to compare.")
    if respect and not (
        pairs := _about(gatherer, " ".join(w for w in name.words if stems(w) <= respect), pairs)
    ):
        return None
    claims = _worded(pairs, f"{file_name(old.opening)} to {file_name(new.opening)}")
    if not claims:
        return None
    if gatherer.question.is_yes_or_no and (said := _yes_or_no(text, pairs)):
        claims.insert(0, Claim(said, tuple(point.excerpt for point in pairs[0].points)))
    return Decision.claiming("comparison", claims, _IN_ONE_RESPECT if respect else _WHOLE, candidates)


def _versions(
    library: Library, name: Name, searched: Sequence[Passage]
) -> tuple[list[Document], frozenset[str]]:
    """Those of the document that is named, or else that search found, oldest first; and the words left over."""

    def family(found: Sequence[Match], member: Match) -> list[Document]:
        opening = member.document.opening
        kin = [m.document for m in found if m is member or are_kin(opening, m.document.opening)]
        return [] if is_mail(opening) else sorted(kin, key=lambda document: newness(document.opening))

    found, paths = matches(name, library), [passage.path for passage in searched]
    for match in found[:_RERANKED]:
        is_meant = not match.unnamed or name.genres or match.document.opening.path in paths
        if is_meant and match.score >= found[0].score - 0.5 and (versions := family(found, match))[1:]:
            return versions, match.unnamed
    for passage in searched if name.keys else ():
        found = matches(Name.of(file_name(passage).rpartition(".")[0]), library)
        for match in found:
            if match.document.opening.path == passage.path and (versions := family(found, match))[1:]:
                return versions, name.keys - match.named
    return [], frozenset()


def _yes_or_no(question: str, pairs: Sequence[Pair]) -> str:
    """Whether it rose or fell is said only where one figure is all that changed."""
    changes = [pair for pair in pairs if pair.is_change]
    up, down = (bool(re.search(rf"\b(?:{way})\b", question, re.IGNORECASE)) for way in (_UP, _DOWN))
    if not (up or down):
        return ("Yes." if changes else "No.") if re.search(r"(?i)\bchange", question) else ""
    if up == down or len(changes) != 1 or not changes[0].rise:
        return ""
    return "Yes." if (changes[0].rise > 0) == up else "No."


def _chosen(
    versions: Sequence[Document], marks: Sequence[tuple[str, Name]]
) -> tuple[Document, Document] | None:
    """The older and the newer. A version that is not named is the one before, or after "since" the newest."""
    dated = [(phrase, name) for phrase, name in marks if name.is_dated]
    places = [
        max((n for n, version in enumerate(versions) if name.fits(version.opening)), default=-1)
        for _, name in dated
    ]
    if -1 in places:
        return None
    last = len(versions) - 1
    if len(places) == 1:
        is_the_older = (
            dated[0][0].lower().startswith(("since", "from"))
            or not places[0]
            or any(n.is_newer and not n.is_dated for _, n in marks)
        )
        places.append(last if is_the_older else places[0] - 1)
    first, second = (min(places), max(places)) if places else (last - 1, last)
    return (versions[first], versions[second]) if first != second else None


def _about(gatherer: Gatherer, respect: str, pairs: Sequence[Pair]) -> list[Pair]:
    """The pairs that speak of `respect`, or stand in a short section of that name."""

    def text(pair: Pair) -> str:
        return f"{pair.points[0].topic}: {' '.join(dict.fromkeys(point.text for point in pair.points))}"

    covering = [(len(stems(respect) & stems(text(pair))), -n) for n, pair in enumerate(pairs)]
    likely = [
        pairs[-n]
        for count, n in sorted(covering, reverse=True)[:_RERANKED]
        if 2 * count >= len(stems(respect))
    ]
    if not likely:
        return []
    with gatherer.timeline.stage("rerank", size=len(likely)):
        logits = gatherer.documents.score(respect, list(map(text, likely)))
    wanted = [
        pair for pair, logit in zip(likely, logits, strict=True) if logit >= max(logits) - _NEARLY_AS_RELEVANT
    ]
    topic = likely[logits.index(max(logits))].points[0].topic
    section = [pair for pair in pairs if pair.points[0].topic == topic]
    if len(section) <= _SMALL_SECTION and stems(respect) <= stems(topic):
        wanted += (pair for pair in section if pair.is_change)
    return [pair for pair in pairs if pair in wanted]


def _worded(pairs: Sequence[Pair], versions: str) -> list[Claim]:
    """The weightiest changes that fit, in the document's order, and how many more there are."""
    changes = [pair for pair in pairs if pair.is_change and pair.weight] or [p for p in pairs if p.is_change]
    if not changes:
        same = [pair.claim(with_topic=True) for pair in pairs[:2]]
        return [Claim(f"No change from {versions}:", (), gap="\n"), *same] if same else []
    heading = Claim(f"From {versions}:", (), gap="\n")

    def claims(kept: Sequence[int]) -> list[Claim]:
        shown = [changes[n] for n in sorted(kept)]
        topics = [None, *(pair.points[0].topic for pair in shown)]
        said = [
            pair.claim(with_topic=topics[n] != topics[n + 1] or not topics[n]) for n, pair in enumerate(shown)
        ]
        more = len(changes) - len(kept)
        return [
            heading,
            *said,
            *[Claim(f"And {more} more change{'s' * (more > 1)}.", (), gap="\n")] * bool(more),
        ]

    first, *others = sorted(range(len(changes)), key=lambda n: -changes[n].weight)[:WORDS]
    kept = [first]
    for n in others:
        if sum(len(claim.text.split()) for claim in claims([*kept, n])) <= WORDS:
            kept.append(n)
    return claims(kept)
