"""Tells a question that a few words answer from one that needs steps, reasons or a list."""

import re

_QUANTITY = r"many|much|long|old|far|often|large|big|high|tall|fast|deep|wide|heavy|hot|close|low|small"
_LISTED = r"options?|flags?|steps|ways|commands?|modes|settings|formats|values"
_NEEDS_EXPLANATION = re.compile(
    rf"""
    \bhow\s+(?!(?:{_QUANTITY}|did|was|were|has|had)\b)
    | \bwhy\b(?!\s+(?:did|was|were)\b)
    | ^\W*(?:explain|describe|list|summari[sz]e|compare|show|tell\s+me\s+about|give\s+me)\b
    | \b(?:what|which)\s+(?:are\s+the\s+)?(?:\w+\s+)?(?:{_LISTED})\b
    | \bdifferences?\s+between\b
    | \bwhat\s+(?:happens|should)\b
    | \bwhat\s+do(?:es)?\b.*\bdo\W*$
    | \b(?:can|do|should|must)\s+(?:i|we)\b
    | \bis\s+there\s+a\s+way\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_YES_OR_NO = re.compile(
    r"\W*(?:is|are|was|were|do|does|did|can|could|has|have|will|should)\b(?!.*\bor\b)", re.IGNORECASE
)


def needs_explanation(question: str) -> bool:
    return _NEEDS_EXPLANATION.search(question) is not None


def is_yes_or_no(question: str) -> bool:
    return _YES_OR_NO.match(question) is not None
