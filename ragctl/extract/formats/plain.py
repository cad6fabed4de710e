"""Plain text, logs, source code and settings."""

import re
from collections.abc import Iterator
from typing import IO

from ragctl.contract.blocks import Block
from ragctl.extract.plaintext.parser import PlainTextParser
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.keys import sectioned
from ragctl.extract.structure.lines import paragraphs, read_file_lines, source

_SOURCE_SUFFIXES = """
    asm bash bat bazel bzl c cc cjs clj cmake cmd cpp cs css cu cuh cxx dart diff dockerfile el
    erl ex exs f90 fish fs go gradle graphql groovy h hcl hh hpp hs j2 java jinja jl js jsx kt kts
    less lisp lua m makefile mjs mk ml mm nim nix patch php pl pm properties proto ps1 py pyi pyx r rb
    rs s sass scala scm scss sh sql svelte swift tcl tf ts tsx v vb vim vue xml zig zsh"""
_LOG_LINE = re.compile(r".{0,40}?\d\d:\d\d:\d\d|\W?(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL)|\[ *\d+\.\d+\]")
_SAMPLE_LINES = 200


@register("text", sandboxed=False)
def read_text(file: IO[bytes], options: Options) -> Iterator[Block]:
    parse = PlainTextParser()
    return read_file_lines(
        file, options.encoding, lambda lines: (paragraphs if _is_log(lines) else parse)(lines)
    )


@register("log", suffixes="log", sandboxed=False)
def read_log(file: IO[bytes], options: Options) -> Iterator[Block]:
    return read_file_lines(file, options.encoding, paragraphs)


@register("source", suffixes=_SOURCE_SUFFIXES, resembles=rb"#!", sandboxed=False)
def read_source(file: IO[bytes], options: Options) -> Iterator[Block]:
    return read_file_lines(file, options.encoding, source)


@register("settings", suffixes="cfg conf ini toml", sandboxed=False)
def read_settings(file: IO[bytes], options: Options) -> Iterator[Block]:
    return read_file_lines(file, options.encoding, sectioned)


def _is_log(lines: list[str]) -> bool:
    """A log's columns and stack traces would pass for tables and terms."""
    unindented = [line for line in lines[:_SAMPLE_LINES] if line[:1].strip()]
    return 2 * sum(1 for line in unindented if _LOG_LINE.match(line)) > len(unindented)
