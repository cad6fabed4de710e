"""Converts plain flag values without typer, whose converters import pydantic and so double a command's start-up.

Only what is certainly valid is converted here. The rest goes to typer, which also words every error.

Typer's public interface has no way round that import: it builds a pydantic adapter for every value but a plain
boolean, even for one left out or given a `parser`, and for its own --help. Hence `process_value` is replaced.
"""

import re
from collections.abc import Callable
from enum import Enum
from functools import partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_type_hints

from typer.core import TyperCommand, TyperGroup

_SPELLINGS: dict[type, str] = {str: r"(?s).*", Path: r"(?s).+", int: r"[0-9]+", float: r"[0-9]+(\.[0-9]+)?"}


class QuickGroup(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _turn_off_built_in_flags(self.get_params(ctx))
        return super().parse_args(ctx, args)


class QuickCommand(TyperCommand):
    """For a command whose options have no range or callback: its request checks the values."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _turn_off_built_in_flags(self.get_params(ctx))
        hints = get_type_hints(self.callback)
        for parameter in self.params:
            by_typer = partial(type(parameter).process_value, parameter)
            vars(parameter)["process_value"] = partial(_process, hints[str(parameter.name)], by_typer)
        return super().parse_args(ctx, args)


def _turn_off_built_in_flags(parameters: list[Any]) -> None:
    """--help and the completion flags default to None, which typer would convert. False it lets through."""
    for parameter in parameters:
        if not parameter.expose_value:
            parameter.default = False


def _process(hint: Any, by_typer: Callable[[Any, Any], Any], ctx: Any, value: Any) -> Any:
    (kind,) = set(get_args(hint)) - {NoneType} if isinstance(hint, UnionType) else (hint,)
    if kind == list[str]:
        return list(value or ())
    if value is None or type(value) is kind:
        return value
    if kind in _SPELLINGS and re.fullmatch(_SPELLINGS[kind], value):
        return kind(value)
    if isinstance(kind, type) and issubclass(kind, Enum) and value in [member.value for member in kind]:
        return kind(value)
    return by_typer(ctx, value)
