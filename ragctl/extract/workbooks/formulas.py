"""Tells a formula that sums up its own column from one that works out its own row."""

import re

_REFERENCE = r"\$?([A-Z]{1,3})\$?(\d+)"
_AGGREGATE = re.compile(r"\+?(?:SUM|SUBTOTAL|AGGREGATE|AVERAGE|MEDIAN|MAX|MIN|COUNTA?)\([^()]*\)")
_CONDITIONAL = re.compile(r"\+?(?:SUM|AVERAGE|COUNT)IFS?\([^()]*\)")
_TERMS = re.compile(rf"\+?{_REFERENCE}(?:[-+]{_REFERENCE})+")
_ROUNDED = re.compile(r"ROUND\((.*),\d\)")
_LONGEST = 2000


def sums_up(formula: str, column: str, row: int) -> bool:
    """As =SUM(B2:B9) and =B5+B9 do in B10. A running balance has its own row, and =B9+1 only one other."""
    formula = formula[:_LONGEST].replace(" ", "").upper()
    if rounded := _ROUNDED.fullmatch(formula):
        formula = rounded[1]
    if "!" in formula:
        return False
    references = re.findall(_REFERENCE, formula)
    own = [int(number) for letters, number in references if letters == column]
    if _CONDITIONAL.fullmatch(formula):
        return bool(own) and max(own) < row
    if _AGGREGATE.fullmatch(formula) and re.search(r"\w\[[^@#]+\]\)", formula):  # a table's own totals row
        return formula.startswith("SUBTOTAL")
    is_of_rows = bool(_AGGREGATE.fullmatch(formula) or _TERMS.fullmatch(formula))
    return is_of_rows and len(own) == len(references) > 1 and not min(own) <= row <= max(own)
