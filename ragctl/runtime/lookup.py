"""Prompt lookup: a grounded answer mostly copies its prompt, so what follows its ending there is a good guess."""

from collections.abc import Sequence


def copying_from(source: list[int], answer: Sequence[int]) -> tuple[int, list[int]]:
    """The longest ending of `answer` that `source` has, as its length and what follows it there."""
    best, follows = 0, len(source)
    for end, token in enumerate(source, 1):
        if answer and token == answer[-1]:
            matched = 1
            while matched < min(end, len(answer)) and source[end - 1 - matched] == answer[-1 - matched]:
                matched += 1
            if matched > best:
                best, follows = matched, end
    return best, source[follows:]


def shared_length(*sequences: Sequence[object]) -> int:
    """Of the opening that they all have."""
    differing = (at for at, items in enumerate(zip(*sequences, strict=False)) if len(set(items)) > 1)
    return next(differing, min(map(len, sequences)))
