"""Which whole documents a request means. Search lists the likely ones, and the generator picks among them."""

from collections.abc import Sequence

from ragctl.answer.evidence.versions import age, are_versions, file_name, title_of
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.plan import Plan, Task
from ragctl.answer.prompts import prompt
from ragctl.contract.library import Document
from ragctl.contract.passages import Passage
from ragctl.contract.paths import pure_path
from ragctl.text.words import all_words, content_words

CHOOSING = prompt(__package__, "choosing.txt")
CONFIDENCE = 0.7  # that the documents meant are picked; there are too few labelled requests to fit it

_BY_NAME, _BY_TEXT = 8, 4
_NAMESAKES = 2000
_TITLE_CHARS = 70


def meant(inquiry: Inquiry, plan: Plan, searches: Sequence[Sequence[Passage]]) -> list[Document]:
    """The oldest first. None, if it is a subject that is asked about and no document."""
    library = inquiry.tools.documents.library
    named = library.documents(content_words(" ".join([inquiry.question, *plan.searches])), _BY_NAME)
    found = {document.opening.path: document for document in named}
    for path in list(dict.fromkeys(hit.path for hits in zip(*searches, strict=False) for hit in hits))[
        :_BY_TEXT
    ]:
        namesakes = [] if path in found else library.documents(all_words(pure_path(path).stem), _NAMESAKES)
        found |= {each.opening.path: each for each in namesakes if each.opening.path == path}
    likely = sorted(found.values(), key=lambda document: age(document.opening), reverse=True)
    if not likely:
        return []
    lines = [f"{number}. {_described(document.opening)}" for number, document in enumerate(likely, 1)]
    numbers = {"type": "integer", "minimum": 1, "maximum": len(likely)}
    most = 2 if plan.task is Task.CHANGES else len(likely)
    with inquiry.timeline.stage("choose"):
        picked = inquiry.generator.fill(
            CHOOSING,
            "\n".join([*lines, f"\nRequest: {' '.join(inquiry.question.split())}"]),
            {"documents": {"type": "array", "items": numbers, "maxItems": most}},
        )
    chosen = [
        likely[number - 1] for number in sorted(set(picked["documents"] if picked else ()), reverse=True)
    ]
    return _paired(chosen, likely[::-1]) if plan.task is Task.CHANGES else chosen


def _paired(chosen: list[Document], likely: Sequence[Document]) -> list[Document]:
    """It often gets one of the two right. If only that one has another version, and only one, they are the pair."""
    kin = [
        each
        for each in likely
        if any(are_versions(each.opening, other.opening) for other in likely)
        and any(each is one or are_versions(each.opening, one.opening) for one in chosen)
    ]
    return kin if len(kin) == 2 else chosen


def _described(opening: Passage) -> str:
    title = " ".join((title_of(opening) or opening.body)[:_TITLE_CHARS].split())
    date = f" ({opening.date[:10]})" if opening.date and opening.dated_by_author else ""
    return f"{file_name(opening)}: {title}{date}"
