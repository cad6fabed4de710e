"""Structure in plain text: rendered man pages, help output, READMEs and FAQs."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragctl.extract.plaintext.parser import PlainTextParser
from tests.extract.outlines import sketch

MANUAL = """\
PUMP(8)                  System Manager's Manual                  PUMP(8)

N\bNA\bAM\bME\bE
       pump - move _\bw_\ba_\bt_\be_\br

OPTIONS
   Flow control
       -q     Stay  quiet,  and  print nothing unless there has been an er‐
              ror in the system-wide settings of the pump, or in the system-
              wide log.

       -m mode
       --mode=mode
              One of these:

              slow   Half of the rated flow.

              fast   All of it.

       socket the file on which the pump listens for its orders, which is
              made at start.

Pumps 1.2                       2024-01-05                        PUMP(8)

PUMP(8)                  System Manager's Manual                  PUMP(8)

       To prime it:

           if dry; then
               pump  -m slow
           fi

       1.  Open the valve that is nearest to the tank, and wait until it
           hisses.

       2.  Start it.

Pumps 1.2                       2024-01-05                        PUMP(8)
"""
README = """\
Pump kit
========

1. Scope.

This kit fits every pump that we have sold.

Glossary
--------

Head
    The height to which a pump lifts water.
Prime: to fill a pump with water before it is started for the first
       time.

Options:
  -h, --help       show this message
      --rate LITRES  how much to move
                     each minute

* Seals
  - two large
* Grease

+-------+------+
| Model | Head |
+=======+======+
| P1    | 12   |
| P2    | 30   |
+-------+------+

Part     Count   Bin
bolt     4       A1
washer   12      B7
"""


def test_a_rendered_man_page(read):
    blocks = read("pump.txt", MANUAL)
    assert sketch(blocks) == [
        "heading1 PUMP(8)",
        "heading2 NAME",
        "prose pump - move water",
        "heading2 OPTIONS",
        "heading3 Flow control",
        "term -q",
        "  prose Stay quiet, and print nothing unless there has been an error\n"
        "in the system-wide settings of the pump, or in the system-wide\nlog.",
        "term -m mode\n--mode=mode",
        "  prose One of these:",
        "  term slow",
        "    prose Half of the rated flow.",
        "  term fast",
        "    prose All of it.",
        "term socket",
        "  prose the file on which the pump listens for its orders, which is\nmade at start.",
        "prose To prime it:",
        "code if dry; then\n    pump  -m slow\nfi",
        "list 1. Open the valve that is nearest to the tank, and wait until it\n  hisses.\n\n2. Start it.",
    ]
    assert all(block.text.count("\n") == block.lines[1] - block.lines[0] for block in blocks)
    assert [block.lines for block in blocks[5:8]] == [(8, 8), (8, 10), (12, 13)]


def test_a_readme(read):
    assert sketch(read("README", README)) == [
        "heading1 Pump kit",
        "heading2 1. Scope",
        "prose This kit fits every pump that we have sold.",
        "heading3 Glossary",
        "term Head",
        "  prose The height to which a pump lifts water.",
        "term Prime:",
        "  prose to fill a pump with water before it is started for the first\ntime.",
        "heading4 Options",
        "term -h, --help",
        "  prose show this message",
        "term --rate LITRES",
        "  prose how much to move\neach minute",
        "list - Seals\n  - two large\n- Grease",
        "row Model: P1; Head: 12",
        "row Model: P2; Head: 30",
        "row Part: bolt; Count: 4; Bin: A1",
        "row Part: washer; Count: 12; Bin: B7",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "    It was late when the boat came in, and nobody on the quay had\nthought to bring a lamp.",
        "Dear Ann,\n    The boat came in late.\n\nYours,\nBo",
        "The count had risen, by the end of that long and very wet summer, to\n12. Nobody knew why.",
        "It  was  set  by a machine that pads each of the lines out to the\nright  margin with spaces.",
        '"Is it late?"\n\n"Very."',
        "10:00:01 INFO   pump   started\n10:00:02 ERROR  pump   failed\n    Caused by a dry seal.\n",
    ],
)
def test_prose_and_logs_sprout_no_structure(read, text):
    assert {block.kind for block in read("a.txt", text)} == {"prose"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Q: Is it loud?\nA: No.\nQ: Can I\nlift it?\nA: Yes."),
        ("a.txt", "Is it loud?\n\nNo.\n\nCan I lift it?\nYes."),
        ("a.txt", "Is it loud?\n    No.\n\nCan I lift it?\n    Yes."),
        ("a.md", "**Is it loud?**\nNo.\n\n**Can I lift it?**\n\nYes."),
        ("a.html", "<p><b>Is it loud?</b><p>No.<p>Q: Can I lift it? A: Yes."),
    ],
)
def test_a_question_is_a_term_over_its_answer(read, name, text):
    blocks = read(name, text)
    assert [(block.kind, block.title, block.depth) for block in blocks] == [
        ("term", "Is it loud?", 0),
        ("prose", "", 1),
        ("term", "Can I lift it?", 0),
        ("prose", "", 1),
    ]
    assert [block.text.removeprefix("A: ") for block in blocks[1::2]] == ["No.", "Yes."]


def test_a_question_in_passing_covers_one_paragraph(read):
    blocks = read("a.txt", "Why did it fail?\n\nThe seal was dry.\n\nLunch is at noon.")
    assert [(b.kind, b.depth) for b in blocks] == [("term", 0), ("prose", 1), ("prose", 0)]


@settings(deadline=None, derandomize=True, database=None, max_examples=300)
@given(lines=st.lists(st.sampled_from([*MANUAL.split("\n")[5:22], *README.split("\n")]), max_size=20))
def test_no_word_is_lost_in_any_order_of_lines(lines):
    blocks = list(PlainTextParser()(lines))
    kept = " ".join(block.text for block in blocks)
    assert [word for word in re.findall(r"\w+", " ".join(lines)) if word not in kept] == []
    assert all(1 <= block.lines[0] <= block.lines[1] <= len(lines) for block in blocks if block.lines)
