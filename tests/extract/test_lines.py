"""Formats cited by line: what they share."""

import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragctl.extract.formats.markdown import read_markdown
from ragctl.extract.registry import Options
from ragctl.extract.sizing import MAX_BLOCK_CHARS
from ragctl.extract.structure import lines


@pytest.mark.parametrize("name", ["tool.py", "Makefile", "script"])
def test_source_is_code_split_at_blank_lines(outline, name):
    assert outline(name, "#!/bin/sh\n# Setup\n\nx = 1\n") == [
        ("code", "#!/bin/sh\n# Setup"),
        ("code", "x = 1"),
    ]


def test_only_real_line_ends_count(read):
    blocks = read("a.txt", "a\u2028b\x0cc\x85d\r\n\re\rf\n")
    assert [(b.text, b.lines) for b in blocks] == [("a\u2028b\x0cc\x85d", (1, 1)), ("e\nf", (3, 4))]


@pytest.mark.parametrize("content", ["", "\n \n", "\ufeff"])
@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.csv", "a.json", "a.html"])
def test_an_empty_text_file_is_no_failure(read, name, content):
    assert read(name, content) == []


@pytest.mark.parametrize("parser", [lines.paragraphs, lines.source])
@settings(deadline=None, derandomize=True, database=None)
@given(source=st.lists(st.sampled_from(["", " ", "one", "  two", "- three"]), max_size=25))
def test_blocks_are_the_sources_own_lines_and_lose_no_word(parser, source):
    cited = []
    for block in lines.read_lines(io.StringIO("\n".join(source)), parser):
        first, last = block.lines
        assert block.text == "\n".join(source[first - 1 : last])
        cited += range(first, last + 1)
    assert cited == sorted(set(cited))
    assert set(cited) >= {number for number, line in enumerate(source, 1) if re.search(r"\w", line)}


def test_a_block_across_two_windows_stays_whole(monkeypatch):
    text = "# Part\n\n```\n# one\n\n# two\n```\n\n- a\n\n- b\n\nWords.\n\n| a |\n|---|\n| 1 |\n| 2 |\n\n" * 40

    def read():
        return list(read_markdown(io.BytesIO(text.encode()), Options(False, None, 0)))

    whole = read()
    monkeypatch.setattr(lines, "WINDOW_CHARS", 101)
    assert read() == whole


def test_a_5_mb_line_is_cut_at_spaces_and_keeps_its_number(read):
    line = "lorem ipsum " * 440_000 + "omega"
    first, *pieces, last = read("a.txt", f"top\n\n{line}\n\nend")
    assert "".join(piece.text for piece in pieces) == line
    assert all(len(piece.text) <= MAX_BLOCK_CHARS and piece.lines == (3, 3) for piece in pieces)
    assert all(piece.text.endswith(" ") for piece in pieces[:-1])
    assert (first.lines, last.lines) == ((1, 1), (5, 5))


def test_pieces_of_a_huge_paragraph_cite_their_own_lines(read):
    blocks = read("a.log", "\n".join(f"entry {number}" for number in range(1, 400_001)))
    assert len(blocks) > 4
    assert sum(block.text.count("\n") + 1 for block in blocks) == 400_000
    for block in blocks:
        assert (int(block.text.split()[1]), int(block.text.split()[-1])) == block.lines
