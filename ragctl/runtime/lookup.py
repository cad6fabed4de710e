"""Prompt lookup: a grounded answer mostly copies its prompt, so what follows its ending there is a good guess."""

from collections import Counter
from collections.abc import Iterator, Sequence

_LONGEST_MATCH = 8
_VOTES_A_TOKEN = 3  # a match that is one token longer outvotes so many others
_EVEN_ODDS = 2  # the length of a match at which the text is as likely to go on with it as not


def guesses(source: Sequence[int], text: Sequence[int]) -> Iterator[tuple[int, float]]:
    """How `text` goes on if it copies from `source`: each token, with the chance that all up to it are right."""
    ending, chance = list(reversed(text[-_LONGEST_MATCH:])), 1.0
    # By where each goes on in the source.
    matches = {
        at: shared_length(source[max(at - _LONGEST_MATCH, 0) : at][::-1], ending)
        for at, token in enumerate(source[:-1], 1)
        if ending and token == ending[0]
    }
    while matches:
        votes: Counter[int] = Counter()
        for at, length in matches.items():
            votes[source[at]] += _VOTES_A_TOKEN ** min(length, _LONGEST_MATCH)
        ((guess, won),) = votes.most_common(1)
        matches = {at: length for at, length in matches.items() if source[at] == guess}
        longest = max(matches.values())
        chance *= won / votes.total() * longest / (longest + _EVEN_ODDS)
        yield guess, chance
        matches = {at + 1: length + 1 for at, length in matches.items() if at + 1 < len(source)}


def shared_length(*sequences: Sequence[object]) -> int:
    """Of the opening that they all have."""
    differing = (at for at, items in enumerate(zip(*sequences, strict=False)) if len(set(items)) > 1)
    return next(differing, min(map(len, sequences)))
