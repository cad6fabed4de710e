"""PowerPoint 97-2003."""

import struct

import pytest

from ragctl.extract import FailedError
from tests.extract.ole import ole_file


def atom(kind, body=b"", instance=0, version=0):
    return struct.pack("<HHI", instance << 4 | version, kind, len(body)) + body


def box(kind, *children, instance=0):
    return atom(kind, b"".join(children), instance, 0xF)


def text(words, type_=4):
    return atom(3999, struct.pack("<I", type_)) + atom(4000, words.encode("utf-16-le"))


def shape(*parts):
    return box(0xF004, box(0xF00D, *parts))


def slide(*shapes, notes=0):
    return box(
        1006,
        atom(1007, struct.pack("<16xI4x", notes)),
        box(1036, box(0xF002, box(0xF003, box(0xF004), *shapes))),
    )


def listed(id_, slide_id=0):
    return atom(1011, struct.pack("<I8xI4x", id_, slide_id))


def deck(*saves, token=0xE391C05F):
    """Each save maps ids to objects, and the document's is 1."""
    stream, edit = b"", 0
    for objects in saves:
        directory = b""
        for id_, record in objects.items():
            directory, stream = directory + struct.pack("<2I", 1 << 20 | id_, len(stream)), stream + record
        at, stream = len(stream), stream + atom(6002, directory)
        edit, stream = len(stream), stream + atom(4085, struct.pack("<8x3I8x", edit, at, 1))
    return ole_file(
        {"PowerPoint Document": stream, "Current User": atom(4086, struct.pack("<3I", 20, token, edit))}
    )


def test_slides_come_in_their_order_as_last_saved_with_their_notes(read):
    slides = box(4080, listed(3), text("Паром", 0), listed(2))
    document = box(1000, slides, box(4080, listed(4, 256), instance=2))
    number = box(0xF004, atom(3011, struct.pack("<IB3x", 0, 8)), text("7"))
    first = {
        1: document,
        2: slide(shape(text("It costs 5."))),
        3: slide(shape(atom(3998, bytes(4))), shape(text("One\rTwo")), number, notes=256),
        4: box(1008, shape(text("Smile.", 2))),
    }
    blocks = read("a.ppt", deck(first, {2: slide(shape(text("It costs 6.")))}))
    assert [(block.page, block.level, block.text) for block in blocks] == [
        *((1, 1, "Паром"), (1, 0, "One"), (1, 0, "Two"), (1, 0, "Smile.")),
        *((2, 1, "Slide 2"), (2, 0, "It costs 6.")),
    ]


def test_a_table_is_put_together_from_its_boxes(texts):
    cells = [
        box(0xF004, atom(0xF00F, struct.pack("<4i", x, y, x + 1, y + 1)), text(words))
        for y, row in enumerate([["Ticket", "Price"], ["Adult", "$12"], ["Child", "$6"]])
        for x, words in enumerate(row)
    ]
    table = box(0xF003, box(0xF004, atom(0xF122, struct.pack("<HI", 0x39F, 1), 1)), *reversed(cells))
    assert texts("a.ppt", deck({1: box(1000, box(4080, listed(2))), 2: slide(table)}))[1:] == [
        *("Ticket: Adult; Price: $12", "Ticket: Child; Price: $6"),
    ]


def test_a_locked_deck_needs_a_password(read):
    with pytest.raises(FailedError, match="needs a password"):
        read("a.ppt", deck({1: box(1000)}, token=0xF3D1C4DF))
