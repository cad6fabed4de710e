"""Follow-ups that are part of a question, and borrow the rest: "what about contractors?", "and in 2024?", "why?"."""

import re
from dataclasses import replace
from itertools import islice

from ragctl.answer.conversation.grammar import Part, Sentence, Span, Word
from ragctl.answer.conversation.reading import Exchange, Reading, features
from ragctl.answer.conversation.referents import referents
from ragctl.text.words import stems

_LONGEST_WORDS = 5
_ADJECTIVE = re.compile(r"[a-z-]+(?:al|ary|ive|ous|ic|ly|ed|ior|-time)")
_TIMES = ("year", "date")
_PRESENT = frozenset({"current", "currently", "latest", "today"})


def swaps(fragment: Sentence, last: Exchange) -> list[Reading]:
    """The last question with the fragment in place of each of its phrases in turn, or added to it."""
    said = fragment.having(Part.NOUN, Part.VERB)
    new = Span(fragment, said[0].first, said[-1].last)
    whole = new.with_leading(Part.DETERMINER, Part.PREPOSITION)
    question = last.question
    readings = [Reading(_swapped(old, new), _fit(old, new, last)) for old in _targets(question, new)]
    if new.shape in _TIMES and readings:
        return readings

    has_preposition = bool(_preposition(new))
    speakers = (span for span in question.having(Part.PRONOUN) if span.words[0].plain in ("i", "we"))
    if not has_preposition and new.shape == "word":  # "Can I ...?" "What about contractors?"
        fit = features("swap", speaker=1, speakers=new.words[-1].is_plural)
        readings += [Reading(speaker.replaced_by(whole.text), fit) for speaker in islice(speakers, 1)]
    link = "" if has_preposition else "in " if new.shape in _TIMES else "for "
    fit = features(
        "swap",
        added=1,
        added_with_preposition=has_preposition,
        repeats=bool(question.stems & stems(new.text)),
    )
    return [*readings, Reading(question.extended(link + whole.text), fit)]


def _targets(question: Sentence, new: Span) -> list[Span]:
    pieces = [piece for phrase in question.phrases for piece in phrase.pieces()]
    possible = [
        old
        for old in (*pieces, *question.having(Part.VERB))
        if len(old.words) <= _LONGEST_WORDS and stems(old.text) != stems(new.text)
    ]
    alike = [old for old in possible if old.shape == new.shape and len(old.words) <= len(new.words)]
    if new.shape in _TIMES:  # a time replaces a time, and any other condition stays
        return alike or [old for old in possible if old.text.lower() in _PRESENT]
    if alike and new.shape in ("code", "number", "unit"):
        return alike
    if new.shape == "name" and any(
        old.is_name for old in possible
    ):  # "Leeds", and not "hotel", gives way to "York"
        possible = [old for old in possible if old.is_name or old in question.phrases]
    if new.after.plain in ("one", "ones"):  # it takes the place of a modifier, or of a name
        return [old for old in possible if old.after.part is Part.NOUN or old.is_name] or possible
    if new.words[0].is_name and not new.words[-1].is_name:  # "the Borealis valve" brings its own head
        possible = [old for old in possible if old.after.part is not Part.NOUN]
    if new.shape == "word" and _preposition(new) == "for":  # "the lunch allowance", "and for dinner?"
        possible = [old for old in possible if old.before.part is not Part.NOUN]
    elif new.shape == "word" and _preposition(new):
        possible = [old for old in possible if old in question.phrases and _preposition(old)]
    return [old for old in possible if old.shape != "unit"]


def _swapped(old: Span, new: Span) -> str:
    """The fragment's own preposition and article go with it, where the old phrase has room for them."""
    if _preposition(new) and _preposition(old) and old.after.part is not Part.NOUN:
        leading = Part.DETERMINER, Part.PREPOSITION
        return old.with_leading(*leading).replaced_by(new.with_leading(*leading).text)
    needs_head = new.after.plain in ("one", "ones") and old.after.part is not Part.NOUN and not new.is_name
    text = f"{new.text} {new.after.text}" if needs_head else new.text
    if new.before.part is Part.DETERMINER and old.before.part not in (Part.NOUN, Part.ASKING):
        return old.with_leading(Part.DETERMINER).replaced_by(f"{new.before.plain} {text}")
    return old.replaced_by(text)


def _fit(old: Span, new: Span, last: Exchange) -> dict[str, float]:
    question = last.question.stems
    carried = last.earlier.question.stems if last.earlier else question
    is_modifier, keeps_head = new.after.plain in ("one", "ones"), old.after.part is Part.NOUN
    return features(
        "swap",
        same_shape=old.shape == new.shape != "word",
        other_shape=old.shape != new.shape,
        word_for_name=new.shape == "word" != old.shape,
        same_number=_is_plural(old) == _is_plural(new),
        same_ending=any(old.text.endswith(end) and new.text.endswith(end) for end in ("ed", "ing", "est")),
        same_head=stems(old.words[-1].text) == stems(new.words[-1].text),
        same_preposition=_preposition(new) == _preposition(old) != "",
        lacks_preposition=bool(_preposition(new)) and not _preposition(old),
        repeats=bool(Sentence(old.replaced_by("")).stems & stems(new.text)),
        adjective=keeps_head and bool(_ADJECTIVE.fullmatch(new.text)),
        cuts_start=old.before.part is Part.NOUN,
        cuts_end=keeps_head and not is_modifier,
        keeps_head=keeps_head and is_modifier,
        cuts_name=_is_one_name(old.before, old.words[0]) or _is_one_name(old.words[-1], old.after),
        longer=max(len(old.words) - len(new.words), 0),
        shorter=max(len(new.words) - len(old.words), 0),
        verb=old.words[0].part is Part.VERB,
        asked_for=old.before.part is Part.ASKING,
        measured=old.before.plain == "of" and old.sentence.at(old.first - 3).part is Part.ASKING,
        subject=old.with_leading(Part.DETERMINER).before.part is Part.MODAL
        and old.after.part is not Part.NOUN,
        changed_last=len(question & carried) * 2 >= len(question) and not stems(old.text) & carried,
    )


def asked_again(asking: Sentence, last: Exchange) -> str:
    """After "Where was Tesla born?", a bare "When?" keeps the clause and changes the question word."""
    question, opening = last.question, asking.text.rstrip("?.! ")
    auxiliaries = question.having(Part.BE, Part.MODAL)
    if question.at(0).plain == "who" and question.at(1).part is Part.VERB:
        who = next((referent.text for referent in referents(last) if referent["answer"]), "someone")
        was = "is" if question.at(1).is_plural else "was"  # "approves", or "approved"
        return f"{opening} {was} it that {who} {question.text[question.at(1).start :]}"
    if not auxiliaries:
        return f"{opening}: {question.text}"
    clause = replace(auxiliaries[0], last=len(question.words))
    asked_for = [phrase.text for phrase in question.phrases if phrase.last <= clause.first]
    return " ".join([opening, *asked_for, clause.text[0].lower() + clause.text[1:]])


def _preposition(span: Span) -> str:
    before = span.with_leading(Part.DETERMINER).before
    return before.plain if before.part is Part.PREPOSITION else ""


def _is_plural(span: Span) -> bool:
    return span.words[-1].is_plural and not span.words[-1].is_name  # "Leeds" is none


def _is_one_name(left: Word, right: Word) -> bool:
    return all(word.part is Part.NOUN and word.text.istitle() and word.is_name for word in (left, right))
