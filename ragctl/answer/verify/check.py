"""Checks a generated sentence against the evidence, and finds the units that support it."""

import re
import unicodedata
from collections.abc import Sequence

from ragctl.answer.evidence.units import Unit
from ragctl.text import spans
from ragctl.text.words import STOP_WORDS, all_words, content_words, stems

_SUPPORTED_SHARE = 0.85  # of a sentence's own words, those that neither the question nor grammar supplies
_CLAUSE_WORDS = 4
_NUMBER = re.compile(r"\d+(?:[.,:/]\d+)*")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_NUMBER_WORDS = dict(
    zip(
        "zero two three four five six seven eight nine ten eleven twelve".split(),  # noqa: SIM905
        map(str, [0, *range(2, 13)]),
        strict=True,
    )
)
_LARGE_NUMBER = re.compile(
    r"\b(?:\w+teen|twenty|thirty|forty|fifty|(?:six|seven|eigh|nine)ty|hundred|thousand|\w+illion)\b"
)
_IDENTIFIER = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*|\w+(?:(?:_|::|\.(?=[a-z]{2}))\w+)+")
_COMPOUND = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)+")
_LETTERS = re.compile(r"[^\W\d_]+")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|without|neither|nor)\b|n['’]t\b", re.IGNORECASE)
# Words that frame an answer and claim nothing. The generator may use them whatever the evidence says.
FRAMING = frozenset(
    """according additionally after all although answer before besides both called command despite due during
    each finally first gave got however include includes known like made means name named need next no not once one only
    option order out over run since took through under unlike up use used uses using want yes""".split()  # noqa: SIM905
)
_FRAMING_STEMS = stems(" ".join(FRAMING))


def support(sentence: str, question: str, evidence: Sequence[Unit], most: int) -> list[Unit]:
    """At most `most` units that bear the sentence out, or none if it says something that they do not."""
    said = stems(_with_digits(sentence)) - _FRAMING_STEMS
    claimed = said - stems(_with_digits(question))
    if not claimed:
        return []
    sources: list[Unit] = []
    missing = said
    stemmed = [(unit, stems(_with_digits(unit.labelled))) for unit in evidence]
    while stemmed and len(sources) < most:
        unit, words = max(
            stemmed, key=lambda pair: (len(claimed & missing & pair[1]), len(missing & pair[1]))
        )
        if not missing & words:
            break
        sources.append(unit)
        missing = missing - words
        text = "\n".join(source.labelled for source in sources)
        if len(claimed - missing) >= _SUPPORTED_SHARE * len(claimed):
            # What the question itself names may stand anywhere in the passage: the unit may say only "he".
            passages = "\n".join(source.passage.chunk.in_context for source in sources)
            not_granted = unsupported_facts(sentence, question) | unsupported_facts(sentence, passages)
            if not unsupported_facts(sentence, text) & not_granted:
                return [] if _negates_differently(sentence, question, text) else sources
    return []


def follows_one_sentence(sentence: str, unit: Unit) -> bool:
    """Whether one sentence of the unit, with its term and label, has every word of `sentence`.

    This is the stricter test for explanations. The question's words count too: "To remove it, use lock" is
    built from a question about removing and a sentence about locking.
    """
    chunk, said = unit.passage.chunk, stems(sentence) - _FRAMING_STEMS
    above = stems(f"{unit.label} {chunk.text[unit.start : unit.term_end]}")
    return any(said <= above | stems(unit.text[start:end]) for start, end in spans.sentences(unit.text))


def unsupported_facts(sentence: str, evidence: str) -> set[str]:
    """The names, numbers and identifiers in `sentence` that `evidence` lacks."""
    sentence, evidence = (_with_digits(unicodedata.normalize("NFKC", text)) for text in (sentence, evidence))
    known = stems(evidence) | _FRAMING_STEMS
    names = {word for word in _LETTERS.findall(sentence) if not word.islower() and not stems(word) <= known}
    identifiers = set(_IDENTIFIER.findall(sentence)) - set(_IDENTIFIER.findall(evidence))
    compounds = {word for word in _COMPOUND.findall(sentence) if not states(evidence, word)}  # pre-commit
    return names | identifiers | compounds | (_numbers(sentence) - _numbers(evidence))


def states(sentence: str, phrase: str) -> bool:
    """Whether `sentence` has the words of `phrase`, together and in order."""
    wanted = content_words(phrase) or all_words(phrase)
    found = [word for word in all_words(sentence) if word not in STOP_WORDS or word in wanted]
    return any(found[i : i + len(wanted)] == wanted for i in range(len(found)))


def gives(sentence: str, span: str) -> bool:
    """Whether `sentence` gives the reader's span. A long one is a clause, which may be put in another order."""
    words = stems(span)
    return states(sentence, span) or (len(words) >= _CLAUSE_WORDS and words <= stems(sentence))


def _with_digits(text: str) -> str:
    """Numbers in one spelling: "three" as 3, and 1,200 as 1200."""
    return _LETTERS.sub(lambda match: _NUMBER_WORDS.get(match[0].lower(), match[0]), _THOUSANDS.sub("", text))


def _numbers(text: str) -> set[str]:
    digits = set(_NUMBER.findall(text))
    return digits | set(_LARGE_NUMBER.findall(text.lower()))


def _negates_differently(sentence: str, question: str, evidence: str) -> bool:
    """A small model may drop or add a "not" and change no other word, which word overlap would pass."""
    if _NEGATION.search(sentence):
        return not (_NEGATION.search(evidence) or _NEGATION.search(question))
    pieces = _NEGATION.split(evidence)
    negated, affirmed = set(), stems(pieces[0])
    for piece in pieces[1:]:
        head, *rest = [word for word in all_words(piece) if word not in STOP_WORDS] or [""]
        negated |= stems(head)
        affirmed |= stems(" ".join(rest))
    return bool(stems(sentence) & (negated - affirmed))


def draws_on(sentence: str, question: str, block: Unit) -> bool:
    """Whether a sentence takes words from a list or code itself, and not only from its lead-in."""
    return bool(
        (stems(sentence) - stems(f"{question} {block.label} {block.lead_in}")) & stems(block.own_text)
    )


def names_its_subject(answer: str, unit: Unit) -> bool:
    """Whether the answer gives at least one of the options or identifiers that a unit opens with."""
    subject = _IDENTIFIER.findall(unit.lead_in) or _IDENTIFIER.findall(unit.text)
    return not subject or bool(set(subject) & set(_IDENTIFIER.findall(answer)))
