"""A procedure whose steps each have a heading: "Step 1: Unplug it". They lie further apart than is read."""

import re
from itertools import groupby, islice, takewhile

from ragctl.answer.decision import Claim
from ragctl.answer.evidence.excerpt import Excerpt, pieces_of
from ragctl.answer.evidence.widening import onwards
from ragctl.answer.tools import Documents
from ragctl.contract.blocks import Kind
from ragctl.contract.passages import Passage

STEP = re.compile(r"(?:step|schritt|étape|passo|paso) \d+", re.IGNORECASE)
WARNING = re.compile(
    r"\W*(?:warn|caution|danger|important|attention|achtung|attenzione|avertissement)", re.IGNORECASE
)

_MOST_ENTRIES = 30  # on each side; each is a round trip to a remote index


def outline(entry: Passage, documents: Documents) -> tuple[list[Claim], bool]:
    """The heading, opening and warnings of each step beside `entry`, and whether that is all there is."""
    above = entry.label.split(" > ")[:-1]

    def step_of(passage: Passage) -> str:
        *parents, heading = passage.label.split(" > ")[: len(above) + 1]
        return heading if (passage.path, parents) == (entry.path, above) and STEP.match(heading) else ""

    before, after = (
        list(islice(takewhile(step_of, onwards(entry, way, documents)), _MOST_ENTRIES)) for way in (-1, 1)
    )
    entries, steps = [*reversed(before), entry, *after], []
    for heading, (first, *others) in groupby(entries, step_of):
        excerpts = [_shown(first, with_opening=True), *(_shown(each, with_opening=False) for each in others)]
        sources = tuple(excerpt for excerpt in excerpts if excerpt.pieces)
        text = "\n".join([heading, *(source.text for source in sources)])
        steps.append(Claim(text, sources, quoted=True, gap="\n\n"))
    shown = sum(len(source.pieces) for step in steps for source in step.sources)
    is_all = shown == sum(len(pieces_of(each)) for each in entries)
    return steps, is_all and max(len(before), len(after)) < _MOST_ENTRIES


def _shown(passage: Passage, *, with_opening: bool) -> Excerpt:
    """An opening is the first paragraph, and the lists and commands that it leads to."""
    blocks = [list(block) for _, block in groupby(pieces_of(passage), lambda piece: piece.part)]
    shown = [block for block in blocks if WARNING.match(block[0].text)]
    if with_opening:
        shown += [*blocks[:1], *takewhile(lambda block: block[0].kind in (Kind.LIST, Kind.CODE), blocks[1:])]
    return Excerpt.of(passage, (piece for block in shown for piece in block), named=False)
