"""Why a query gives no answer."""

from ragctl.contract.results import Decline


class FlawError(Exception):
    """Its argument is the reason, for the asker."""

    decline = Decline.UNSURE
    is_final = False  # reading the rows would do no better


class AbsentError(FlawError):
    """It asks for a value that no cell has."""

    decline = Decline.NOT_FOUND


class NamelessError(AbsentError):
    """It asks for a name, and the table has only a key to one."""

    is_final = True  # reading would give the key


class UnclearError(FlawError):
    """The table can be read in two ways, and the result turns on which."""

    decline = Decline.AMBIGUOUS
    is_final = True  # reading would take yen from dollars, or read 1.200 one way and say nothing


class WithheldError(FlawError):
    """It needs what `redact` hides, or more rows than the limit."""

    decline = Decline.REFUSED
