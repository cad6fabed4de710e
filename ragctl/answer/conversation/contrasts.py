"""Follow-ups about one of a pair: "and the larger one?", "which is cheaper?"."""

import re
from collections.abc import Callable, Iterable, Sequence

from ragctl.answer.conversation.reading import Exchange
from ragctl.text.identifiers import identifiers_in

_THE_OTHER = re.compile(
    r"\bthe (?:other|(?:larg|bigg|small|new|old|cheap|light|heavi|fast|slow)er)"
    r"(?: one\b| [a-z]+(?=\W*$)|(?=\W*$))",
    re.IGNORECASE,
)
_WHICH_OF_THEM = re.compile(
    r"(?:and |so )?which(?: one| of (?:them|those|these|the two))? "
    r"(?P<rest>\w+ (?:the )?(?:\w+er|more|less)\b(?:(?! or ).)*?)\W*",
    re.IGNORECASE,
)


def has_contrast(text: str) -> bool:
    return bool(_THE_OTHER.search(text) or _WHICH_OF_THEM.fullmatch(text))


def with_pair_named(text: str, last: Exchange, found_with: Callable[[str], Iterable[str]]) -> str:
    """`found_with` gives the passages that a question finds, for a counterpart that nobody has named."""
    if identifiers_in(text):
        return text
    pair = _pair(last)
    if pair and (choice := _WHICH_OF_THEM.fullmatch(text)):
        return f"Which {choice['rest']}, {' or '.join(pair)}?"
    contrast = _THE_OTHER.search(text)
    asked = identifiers_in(last.question.text) or identifiers_in(last.answer.text)[:1]
    if not contrast or not asked:
        return text
    if pair and set(pair) <= set(asked):  # "Which is lighter, A or B?" "A."
        others = set(pair) - set(identifiers_in(last.answer.text)[:1]) if "other" in contrast[0] else set()
    else:
        offered = [last.earlier.answer.text] if last.earlier else []  # "Which are in stock?" "A and B."
        others = counterparts(asked, pair or offered) or counterparts(asked, found_with(last.question.text))
    # Among three models there is no telling which is "the larger".
    return text.replace(contrast[0], f"the {others.pop()}", 1) if len(others) == 1 else text


def _pair(last: Exchange) -> list[str]:
    """Two codes of one family in the last two questions, or else the one phrase in which these differ."""
    before, latest = (last.earlier or last).question, last.question
    codes = [*dict.fromkeys(identifiers_in(before.text) + identifiers_in(latest.text))]
    if len(codes) == 2 and _family(codes[0]) == _family(codes[1]):
        return codes
    differing = [
        [phrase.text for phrase in one.phrases if phrase.text not in other.text]
        for one, other in ((before, latest), (latest, before))
    ]
    is_swap = len(latest.phrases) > 1 and all(len(phrases) == 1 for phrases in differing)
    return [phrases[0] for phrases in differing] if is_swap else []


def counterparts(asked: Sequence[str], texts: Iterable[str]) -> set[str]:
    """The other codes of the same families, as AP-35 is to AP-20."""
    named = {name for text in texts for name in identifiers_in(text)}
    return {name for name in named - set(asked) if _family(name) in map(_family, asked)}


def _family(name: str) -> str:
    return re.sub(r"\d+", "0", name)
