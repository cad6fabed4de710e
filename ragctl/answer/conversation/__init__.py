"""Turns a follow-up in a conversation into a question that stands alone.

It works by rule, for English. Asking the generator to rewrite would cost a second prompt for every question,
and could put in words that nobody said. A question that does not lean on the conversation is left as it is.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ragctl.answer.judging import Judging
from ragctl.answer.tools import Documents
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import MAX_QUERY_CHARS, Turn
from ragctl.contract.timeline import Timeline
from ragctl.text.words import STOP_WORDS, content_words

# What a chat says on abstention. It comes back as history, where it is not something to ask about.
NO_ANSWER = "The documents do not answer this question."

_REMEMBERED_TURNS = 16
_PHRASE_WORDS = 12

_TOKEN = re.compile(r"\w+(?:[-./]\w+)*|\S")
_PRONOUN = re.compile(
    r"""\b(?: (?P<person>he|she|him|his|her) | (?P<plural>they|them|their|(?:these|those)(?=\W*$))
            | it | its | (?:this|that)(?:\ one)?(?=\W*$|\ (?:mean|do|work|happen)\b) )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_EMPTY_IT = re.compile(
    r"\bit (?:is |was )?(?:\w+ to \w+|true that|(?:mean|called) (?:when|if))\b", re.IGNORECASE
)
_WHAT_ABOUT = re.compile(r"\W*(?:(?:and )?(?:what|how) about|and) (?P<subject>[^?]+)\W*", re.IGNORECASE)
_BARE = re.compile(
    r"\W*(?:and )?(?P<asks>why|when|where|how(?: (?:so|many|much|long))?|(?:in )?(?:what|which) year)\W*",
    re.IGNORECASE,
)
_ASKS_WHO = re.compile(r"\bwhom?\b", re.IGNORECASE)
_ASKS_FOR_NAME = re.compile(r"\W*(?:what|which) (?:is|was) the (?:[a-z]+ )+(?:of|in) ", re.IGNORECASE)
_BARE_ROLE = re.compile(r"[Ww]ho (?:is|was) the (?:[a-z]+|[A-Z]+)(?=\W*$)")
_ASKING = re.compile(r"\b(?:who|whom|whose|what|which|when|where|why|how)\b", re.IGNORECASE)
_AUXILIARY = re.compile(
    r"\b(?:is|are|was|were|do|does|did|can|could|will|would|should|must)\b", re.IGNORECASE
)
_PARTICIPLE = re.compile(r"\w{2,}[^e]ed|born|built|made|known|held|found|written|sold|won|kept|run|set")

_ARTICLES = frozenset({"the", "a", "an", "my", "our"})
_BEFORE_SUBJECT = frozenset({"do", "does", "did", "can", "could", "will", "would", "should", "must"})
_BEFORE_NOUN = _BEFORE_SUBJECT | {"is", "are", "about", "of"}
_COMMANDS = frozenset({"tell", "explain", "describe", "list", "show", "give", "name", "please", "compare"})
_PREPOSITIONS = frozenset({"after", "before", "between", "during", "over", "under", "without", "through"})
_FUNCTION_WORDS = STOP_WORDS | _BEFORE_SUBJECT | _PREPOSITIONS


class _Phrase(NamedTuple):
    text: str
    is_named: bool

    @property
    def may_be_person(self) -> bool:
        return self.is_named and self.text.split()[0].lower() not in _ARTICLES and self.text[-1].isalpha()


def resolved(
    question: str, history: Sequence[Turn], documents: Documents, judging: Judging, timeline: Timeline
) -> Stream[str]:
    with timeline.stage("resolve"):
        reading = standalone([*history, Turn("user", question)])
    if reading != question:
        yield Notice(f"Read as: {reading}")
    return reading


def standalone(turns: Sequence[Turn]) -> str:
    """The user's last message, with what it refers to written out."""
    question = answer = ""
    for turn in turns[-_REMEMBERED_TURNS:]:
        if turn.role == "assistant":
            answer = turn.text[:MAX_QUERY_CHARS].removeprefix(NO_ANSWER)
        elif turn.role == "user":
            is_readable = question and max(len(question), len(turn.text)) <= MAX_QUERY_CHARS
            question, answer = _resolved(turn.text, question, answer) if is_readable else turn.text, ""
    return question


def _resolved(followup: str, question: str, answer: str) -> str:
    if bare := _BARE.fullmatch(followup):
        return _asked_again(bare["asks"].removesuffix(" so"), question, answer)
    if pronoun := _leaning_pronoun(followup):
        referent = _referent(pronoun, question, answer)
        if referent is None:
            return f"{question} {followup}"
        word, rest = pronoun[0].lower(), followup[pronoun.end() :]
        owns = word in ("its", "his", "their") or (word == "her" and content_words("".join(rest.split()[:1])))
        return followup[: pronoun.start()] + referent + ("'s" if owns else "") + rest
    names = [phrase.text for phrase in _phrases(question) if phrase.is_named]
    if names and (role := _BARE_ROLE.match(followup)):
        return f"{role[0]} of {names[-1]}?"
    other = _WHAT_ABOUT.fullmatch(followup)
    if other and not _ASKING.search(other["subject"]) and not _AUXILIARY.match(other["subject"]):
        return _with_subject(other["subject"].rstrip(". "), question)
    return followup


def _leaning_pronoun(followup: str) -> re.Match[str] | None:
    """The first pronoun, unless it refers to nothing or to something in the same message."""
    pronoun = _PRONOUN.search(followup)
    if pronoun is None or pronoun[0] == "IT":
        return None
    before = list(_phrases(followup[: pronoun.start()]))
    if pronoun["person"]:
        return None if any(phrase.may_be_person for phrase in before) else pronoun
    if _EMPTY_IT.match(followup, pronoun.start()) or "time is it" in followup:
        return None
    # In "what is the price of it" the phrase before the pronoun cannot be what it stands for.
    is_attached = followup[: pronoun.start()].endswith((" of ", " for ", " in ", " on ", " to ", " with "))
    return None if before and not is_attached else pronoun


def _referent(pronoun: re.Match[str], question: str, answer: str) -> str | None:
    asked = sorted(_phrases(question), key=lambda phrase: not phrase.is_named)
    told = [phrase for phrase in _phrases(answer) if phrase.is_named and phrase.text not in question]
    if pronoun["person"]:
        # "Who designed it?" is about the person in its answer, but "Who was Tesla?" is about Tesla.
        wants_name = _ASKS_WHO.search(question) and not (asked and _is_only_about(asked[0], question))
        people = [p for p in (told + asked if wants_name else asked + told) if p.may_be_person]
        return people[0].text if people else None
    if _ASKS_FOR_NAME.match(question):  # after "What is the capital of Peru?", "it" is Lima
        asked = told + asked
    if pronoun["plural"]:
        asked = [phrase for phrase in asked + told if phrase.text.endswith("s")] or asked
    return asked[0].text if asked else None


def _is_only_about(phrase: _Phrase, question: str) -> bool:
    return content_words(question) == content_words(phrase.text)


def _asked_again(asks: str, question: str, answer: str) -> str:
    """A bare "When?" after "Where was Tesla born?" keeps the clause and changes the question word."""
    auxiliary = _AUXILIARY.search(question)
    if auxiliary and not _ASKS_WHO.match(question):
        return f"{asks.capitalize()} {auxiliary[0].lower()}{question[auxiliary.end() :]}"
    return f"{asks.capitalize()}: {answer or question}"[:MAX_QUERY_CHARS]


def _with_subject(subject: str, question: str) -> str:
    """In "What about the valve?" the valve takes the last subject's place. "And in winter?" adds to it."""
    phrases = sorted(_phrases(question), key=lambda phrase: not phrase.is_named)
    if not phrases or subject.split(" ")[0].lower() in _FUNCTION_WORDS - _ARTICLES:
        return f"{question.rstrip('?. ')} {subject}?"
    return question.replace(phrases[0].text, subject, 1)


def _phrases(text: str) -> Iterator[_Phrase]:
    """Names, and the nouns that follow an article, "about", "of" or a recognizable verb."""
    tokens = list(_TOKEN.finditer(text))
    words = [token[0] for token in tokens]
    start = 0
    while start < len(words):
        before = words[start - 1].lower() if start else ""
        has_article = words[start].lower() in _ARTICLES
        first = start + has_article
        if not has_article and (start == 0 and words[0].lower() in _COMMANDS):
            start += 1
            continue
        name = _name_length(words[first : first + _PHRASE_WORDS])
        nouns = 0
        if has_article or (not name and (before in _BEFORE_NOUN or _PARTICIPLE.fullmatch(before))):
            nouns = _noun_length(
                words[first + name : first + _PHRASE_WORDS], precedes_verb=before in _BEFORE_SUBJECT
            )
        if name and before in _BEFORE_SUBJECT and words[first + name - 1].endswith("s"):
            nouns = 0  # "did the Normans build castles": a plural ends its phrase
        end = first + name + nouns
        if end > first:
            yield _Phrase(text[tokens[start].start() : tokens[end - 1].end()], is_named=name > 0)
        start = max(end, start + 1)


def _name_length(words: Sequence[str]) -> int:
    """Capitalized words, with the numbers and links inside them: "Super Bowl 50", "University of Chicago"."""
    length = 0
    for position, word in enumerate(words):
        if (word[0].isupper() and word.lower() not in _FUNCTION_WORDS) or (length and word.isdigit()):
            length = position + 1
        elif not (length and position == length and word in ("of", "de", "van", "von")):
            break
    return length


def _noun_length(words: Sequence[str], *, precedes_verb: bool) -> int:
    def may_be_noun(word: str) -> bool:
        return word.islower() and word not in _FUNCTION_WORDS and not _PARTICIPLE.fullmatch(word)

    length = len(list(takewhile(may_be_noun, words)))
    if not precedes_verb:
        return length
    stopped_at = words[length] if length < len(words) else ""
    if stopped_at in ("be", "have", "do") or _PARTICIPLE.fullmatch(stopped_at):
        return length
    # In "does the pump need oil" the verb is somewhere in the run, and most often second.
    return min(max(length - 1, 0), 1)
