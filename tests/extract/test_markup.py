"""Markdown and reStructuredText."""

import pytest

from tests.extract.outlines import sketch

GUIDE = """\
---
title: "Field guide"
date: 2024-03-01T10:00:00Z
owner: Ann
---
## The `run_all` *command*<a name="run"></a> ##
[![build](b.svg)](ci)

- [One](#one)
- [Two](#two)

It wraps before
1998\\. See [the notes][n].[^1]
```sh
# not a heading
```
1. First

   ```
   ls
   ```
1. [x] Second
   - [ ] inner

| Name | Port |
| :--- | ---: |
| `web` | 80 |

Head
: How high it lifts.

**Rate**\x20\x20
Litres a minute.

[n]: https://example.org/notes
[^1]: Late.
"""
MANUAL = """\
=====
Title
=====

.. _label:

Use ``x``
---------

Like *so*, says `Ann <https://example.org>`_::

    # comment

head
   How high.

-q, --quiet  Say nothing.

.. option:: --rate

   Litres.

- one
- two

+------+-----+
| Part | Use |
+======+=====+
| hex  | old |
| bolt |     |
+------+-----+

=====  =====
Model  Head
=====  =====
P1     12
=====  =====

.. list-table::
   :header-rows: 1

   * - Bin
     - Count
   * - A1
     - 4
"""


def test_markdown_structure(read):
    blocks = read("guide.md", GUIDE)
    assert list(zip(sketch(blocks), (block.lines for block in blocks), strict=True)) == [
        ("date 2024-03-01", None),
        ("heading1 Field guide", (2, 2)),
        ("code date: 2024-03-01T10:00:00Z\nowner: Ann", (3, 4)),
        ("heading2 The run_all command", (6, 6)),
        ("prose It wraps before\n1998. See the notes.[1]", (12, 13)),
        ("code # not a heading", (15, 15)),
        ("list 1. First\n\n\n  ls\n\n2. ☒ Second\n  - ☐ inner", (17, 23)),
        ("row Name: web; Port: 80", (27, 27)),
        ("term Head", (29, 29)),
        ("  prose How high it lifts.", (30, 30)),
        ("term Rate", (32, 32)),
        ("  prose Litres a minute.", (33, 33)),
        ("prose [1] Late.", (36, 36)),
    ]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("It costs ~~200~~ 350 &amp; up", "It costs 350 & up"),
        ("Run `a *b* <i>` on <filename>", "Run a *b* <i> on <filename>"),
        ("<p align=center><img src=x alt=Logo><b>Pump</b></p>", "Pump"),
        ("Wet <!-- hidden --> seal", "Wet seal"),
        ("2 * 3 * 4 and snake_case_name", "2 * 3 * 4 and snake_case_name"),
        ("> Quoted ![x](data:image/png;base64,AAAA)", "Quoted"),
    ],
)
def test_markdown_is_read_as_it_is_shown(texts, source, shown):
    assert texts("a.md", source) == [shown]


def test_a_jekyll_callout_is_read_as_its_words(read):
    source = (
        'Fit the belt.\n{%\ninclude callout.html\ntype="danger"\ntitle="No oil"\n'
        'content="It **rots** the \\"belt\\".\n\nUse graphite."\n%}\n\n'
        "{% include note.html content='Be patient.' %}\n"
    )
    assert [(block.text, block.lines) for block in read("a.md", source)] == [
        ("Fit the belt.", (1, 1)),
        ('Danger: No oil: It rots the "belt".', (2, 9)),
        ("Use graphite.", (2, 9)),
        ("Be patient.", (11, 11)),
    ]


@pytest.mark.parametrize(
    "source",
    [
        '```\n{% include note.html content="Hi" %}\n```',
        '{% include price.html amount="40" %}',
        '{% include a content="',
    ],
)
def test_any_other_include_stays_as_it_is_written(texts, source):
    assert texts("a.md", source) == [source.strip("`\n")]


def test_a_leading_rule_is_not_front_matter(read):
    assert sketch(read("a.md", "---\n# One\n\nWords here.\n\n---\n")) == ["heading1 One", "prose Words here."]


def test_rst_structure(read):
    assert sketch(read("manual.rst", MANUAL)) == [
        "heading1 Title",
        "heading2 Use x",
        "prose Like so, says Ann:",
        "code # comment",
        "term head",
        "  prose How high.",
        "term -q, --quiet",
        "  prose Say nothing.",
        "term --rate",
        "  prose Litres.",
        "list - one\n- two",
        "row Part: hex bolt; Use: old",
        "row Model: P1; Head: 12",
        "row Bin: A1; Count: 4",
    ]


def test_rst_for_sphinx_keeps_its_words_and_lines(read):
    source = (
        ".. |name| replace:: Pump\n\n.. warning:: |name| is hot: :ref:`the pipe <p>`, :py:func:`~a.b`.\n\n"
        ".. code-block:: python\n   :linenos:\n\n   x = 1\n\n.. seealso:: Valves [1]_\n\n.. [1] Late.\n"
    )
    assert [(block.text, block.lines) for block in read("a.rst", source)] == [
        ("Warning: Pump is hot: the pipe, a.b.", (3, 3)),
        ("x = 1", (8, 8)),
        ("Seealso: Valves [1]", (10, 10)),
        ("[1] Late.", (12, 12)),
    ]


@pytest.mark.parametrize(
    "directive", ["include:: {}", "raw:: html\n   :file: {}", "csv-table::\n   :file: {}"]
)
def test_rst_reads_no_other_file(texts, write, directive):
    other = write("other.txt", "quokka")
    assert "quokka" not in " ".join(texts("a.rst", f"Hello.\n\n.. {directive.format(other)}\n"))


def test_a_malformed_rst_table_stays_as_text(texts):
    assert "bolt" in " ".join(texts("a.rst", "+----+\n| bolt | 4 |\n+----+\n"))


@pytest.mark.parametrize(
    "settings", ["aliases:\n  - Kestrel", "alias: Kestrel", "aliases: [/old, Kestrel]", "title: Kestrel"]
)
def test_a_name_in_front_matter_stands_over_the_whole_note(read, settings):
    blocks = read("a.md", f"---\n{settings}\n---\n# Move\n\n## Budget\n\nIt is 4.\n")
    assert [(block.level, block.title) for block in blocks if block.level] == [
        (1, "Kestrel"),
        (2, "Move"),
        (3, "Budget"),
    ]
