"""What changed between two versions of a document."""

import re
from collections.abc import Sequence

from ragctl.answer.decision import Claim, Decision
from ragctl.answer.documents.naming import Match, Name, are_kin, file_name, is_periodical, matches, newness
from ragctl.answer.documents.points import points_of
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.answer.strategies.compare.differences import Pair, aligned
from ragctl.contract.library import Document
from ragctl.text.words import stems

WORDS = 120
_WHOLE, _IN_ONE_RESPECT = 0.9, 0.7  # confidences; neither is fitted
_RERANKED, _NEARLY_AS_RELEVANT = 16, 2.0
_SMALL_SECTION = 6
_LIKELIEST = 3
_MOVED = r"(?:in|de)creased?|go(?:ne)? (?:up|down)|risen?|fall(?:en)?"
_CHANGED = re.compile(
    r"^what(?:['’]s| \w+)? (?:been )?(?:changed|new|different)\b|\bwhat changed\b"
    r"|\bchanges\b(?: \w+){0,2} (?:to|in|between|from|since)\b"
    rf"|^(?:(?:how|by how) (?:\w+ )?)?(?:has|have|did)\b.* (?:changed?|{_MOVED})\b",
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
    if not (_CHANGED.search(text) or _COMPARES.search(text)):
        return None
    phrases = _BETWEEN.split(re.sub(r"(?i)^what(?:['’]s| is) new", "", text))
    marks = [(p, name) for p in phrases if (name := Name.of(p)).is_dated or name.is_older or name.is_newer]
    if len(marks) < 2 and not _CHANGED.search(text) and not re.search(r"\bversions\b", text):
        return None
    name = Name.of(_ASKING.sub(" ", " ".join(phrases)))
    versions, respect = _versions(gatherer, name, candidates)
    if len(versions) < 2 or (respect and is_periodical(versions[0].opening) and not _CHANGED.search(text)):
        return None  # a figure of two meetings is looked up in each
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
    return (
        Decision.claiming("comparison", claims, _IN_ONE_RESPECT if respect else _WHOLE, candidates)
        if claims
        else None
    )


def _versions(
    gatherer: Gatherer, name: Name, candidates: Sequence[Candidate]
) -> tuple[list[Document], frozenset[str]]:
    """Those of the document that is named, or else that search finds, oldest first; and the words left over."""
    library = gatherer.documents.library

    def family(found: Sequence[Match], member: Match) -> list[Document]:
        opening = member.document.opening
        kin = [m.document for m in found if m is member or are_kin(opening, m.document.opening)]
        return sorted(kin, key=lambda document: newness(document.opening))

    found, searched = (
        matches(name, library),
        [candidate.passage.path for candidate in candidates[:_LIKELIEST]],
    )
    for match in found[:_RERANKED]:
        is_meant = not match.unnamed or name.genres or match.document.opening.path in searched
        if is_meant and match.score >= found[0].score - 0.5 and len(versions := family(found, match)) > 1:
            return versions, match.unnamed
    for candidate in candidates[:_LIKELIEST] if name.keys else ():
        found = matches(Name.of(file_name(candidate.passage).rpartition(".")[0]), library)
        for match in found:
            if (
                match.document.opening.path == candidate.passage.path
                and (versions := family(found, match))[1:]
            ):
                return versions, name.keys - match.named
    return [], frozenset()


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
        return [Claim(f"No change from {versions}:", ()), *(p.claim(with_topic=True) for p in pairs[:2])][
            : 3 * bool(pairs)
        ]
    heading = Claim(f"From {versions}:", ())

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
