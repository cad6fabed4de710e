"""A draft in its sources' own words."""

import re
from collections.abc import Iterator

from ragctl.answer.decision import Claim, Draft
from ragctl.answer.evidence.excerpt import Excerpt

# Without its sign, its bound or its unit, a figure is another figure.
_BEFORE_A_FIGURE = re.compile(
    r"(?:[<>≤≥]|\b(?:over|under|above|below|before|after|until|since|within|than|least|most|up to)) ?$", re.I
)
_AFTER_A_FIGURE = re.compile(r"[ -]?(?:[^\W\d_]|°)")


def quoted(draft: Draft, bridge: Excerpt | None, *, bare: bool) -> Iterator[Claim]:
    """With `bare`, a span that the judge is sure of is the whole answer."""
    if draft.claims:
        yield from draft.claims
        return
    first, *rest = draft.excerpts
    text = (bare and _span_in(first.text, draft.span)) or f"{draft.verdict}. " * bool(
        draft.verdict
    ) + first.text
    yield Claim(text, (first, bridge) if bridge else (first,), quoted=True)
    yield from (Claim(excerpt.text, (excerpt,), quoted=True) for excerpt in rest)


def _span_in(text: str, span: str) -> str:
    """As the source spells it, if it means the same alone."""
    pattern = r"\W*".join(map(re.escape, re.findall(r"\w+", span)))
    found = re.search(rf"[^\s(\"“]*(?<!\w){pattern}(?!\w)%?", text, re.IGNORECASE) if pattern else None
    if not found:
        return ""
    lacks_bound = re.match(r"\W*\d", found[0]) and _BEFORE_A_FIGURE.search(text[: found.start()])
    lacks_unit = found[0][-1].isdigit() and _AFTER_A_FIGURE.match(text, found.end())
    return "" if lacks_bound or lacks_unit else found[0]
