"""Word 97-2003, OpenDocument and RTF files."""

import struct
from itertools import accumulate

import pytest

from ragctl.extract import FailedError, SkippedError
from tests.documents import archive, opendocument
from tests.extract.ole import ole_file

STRUCK, RAISED = b"\x37\x08\x01", b"\x48\x2a\x01"
PLAIN = b"\0\0"  # a paragraph's properties start with its style
CELL = PLAIN + b"\x16\x24\x01"
ROW_END = CELL + b"\x17\x24\x01"
NUMBERED = PLAIN + b"\x0b\x46\x01\0"


def doc(*pieces, version=0xC1, flags=0):
    """Each piece is its text, its characters' properties and its paragraph's. Western text takes a byte a letter."""
    widths = [1 if max(text) < "ÿ" else 2 for text, *_ in pieces]
    stored = [
        text.encode("cp1252" if w == 1 else "utf-16-le") for (text, *_), w in zip(pieces, widths, strict=True)
    ]
    offsets = list(accumulate(map(len, stored), initial=2048))
    positions = list(accumulate((len(text) for text, *_ in pieces), initial=0))

    def page(formats, stride):
        head = struct.pack(f"<{len(offsets)}I", *offsets)
        head += b"".join(bytes([128 + 8 * at]).ljust(stride, b"\0") for at in range(len(formats)))
        body = b"".join(properties.ljust(16, b"\0") for properties in formats)
        return (head.ljust(256, b"\0") + body).ljust(511, b"\0") + bytes([len(formats)])

    plc = struct.pack(f"<{len(positions)}I", *positions) + b"".join(
        struct.pack("<2xI2x", at if width == 2 else 2 * at | 1 << 30)
        for at, width in zip(offsets, widths, strict=False)
    )
    level = struct.pack("<IB23xH", 1, 4, 3) + "(\0)".encode("utf-16-le")
    tables = {
        12: struct.pack("<3I", offsets[0], offsets[-1], 2),
        13: struct.pack("<3I", offsets[0], offsets[-1], 3),
        33: struct.pack("<BI", 2, len(plc)) + plc,
        73: struct.pack("<HI22xBx", 1, 77, 1) + level,
        74: struct.pack("<2I16x", 1, 77),
    }
    fib = bytearray(struct.pack("<2H6xH64xI", 0xA5EC, version, flags, positions[-1]).ljust(1024, b"\0"))
    for (index, table), at in zip(
        tables.items(), accumulate(map(len, tables.values()), initial=0), strict=False
    ):
        struct.pack_into("<2I", fib, 0x9A + 8 * index, at, len(table))
    characters = page([bytes([len(own)]) + own for _, own, _ in pieces], 1)
    paragraphs = page([bytes([len(about) // 2 + 1]) + about for *_, about in pieces], 13)
    main = bytes(fib) + characters + paragraphs + b"".join(stored)
    return ole_file({"WordDocument": main, "0Table": b"".join(tables.values())})


def test_doc_pieces_fields_formatting_and_numbers(outline):
    content = doc(
        ("Café \x13 HYPERLINK x \x14Łódź\x15: ", b"", PLAIN),
        ("20 ", STRUCK, PLAIN),
        ("é 10", b"", PLAIN),
        ("6", RAISED, PLAIN),
        (".\r", b"", PLAIN),
        ("Open\rShut\r", b"", NUMBERED),
    )
    assert outline("a.doc", content) == [("prose", "Café Łódź: é 10⁶."), ("list", "(a) Open\n(b) Shut")]


def test_doc_table_with_an_empty_cell(texts):
    rows = ("Part\aUse\aCount\a", "bolt\a\a4\a", "nut\adoors\a5\a")
    pieces = (piece for row in rows for piece in ((row, b"", CELL), ("\a", b"", ROW_END)))
    assert texts("a.doc", doc(*pieces)) == ["Part: bolt; Count: 4", "Part: nut; Use: doors; Count: 5"]


@pytest.mark.parametrize(
    ("settings", "error", "reason"),
    [({"flags": 0x100}, FailedError, "needs a password"), ({"version": 0x68}, SkippedError, "word 95")],
)
def test_a_doc_that_cannot_be_read_says_why(read, settings, error, reason):
    with pytest.raises(error, match=reason):
        read("a.doc", doc(("Words\r", b"", PLAIN), **settings))


def test_odt_structure_and_notes(read):
    note = "<text:note><text:note-body><text:p>Aside</text:p></text:note-body></text:note>"
    body = f"""<text:tracked-changes><text:p>Deleted</text:p></text:tracked-changes>
        <text:h text:outline-level="2">Care</text:h><text:p>Oil<text:s/>it{note} &lt;weekly&gt;.</text:p>
        <text:list><text:list-item><text:p>Chain</text:p></text:list-item></text:list>"""
    assert [(block.text, block.level) for block in read("a.odt", opendocument("text", body))] == [
        ("Care", 2),
        ("Oil it[1] <weekly>.", 0),
        ("- Chain", 0),
        ("[1] Aside", 0),
    ]


def test_odt_numbers_formatting_comments_formulas_and_margins(texts):
    styles = """<all><styles>
        <style name="Gone"><text-properties text-line-through-style="solid"/></style>
        <style name="Up"><text-properties text-position="super 58%"/></style>
        <list-style name="L"><list-level-style-number level="1" num-format="a" num-suffix=")"/></list-style>
        </styles><master-styles><master-page><footer><p>Form 7, page <page-number>1</page-number></p></footer>
        </master-page></master-styles></all>"""
    content = """<all><body><text>
        <list style-name="L"><list-item><p><span style-name="Gone">9 </span>m<span style-name="Up">2</span></p>
        </list-item></list><p>Note.<annotation><creator>Ann</creator><p>Sure?</p></annotation></p>
        <list style-name="L" continue-numbering="true"><list-item><p><frame><object href="./F"/></frame></p>
        </list-item></list></text></body></all>"""
    members = {
        "mimetype": "application/vnd.oasis.opendocument.text",
        "content.xml": content,
        "styles.xml": styles,
    }
    members["F/content.xml"] = "<math><mfrac><mn>1</mn><msqrt><mi>x</mi></msqrt></mfrac></math>"
    expected = ["a) m²\n  Note.\nb) 1/(√x)", "Comment by Ann: Sure?", "Page footer", "Form 7"]
    assert texts("a.odt", archive(members)) == expected


def test_odp(read):
    slide = '<draw:page><draw:frame presentation:class="title"><text:p>{}</text:p></draw:frame></draw:page>'
    blocks = read("a.odp", opendocument("presentation", slide.format("One") + slide.format("Two")))
    assert [(block.title, block.page) for block in blocks] == [("One", 1), ("Two", 2)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"caf\'e9 \u-10179?\u-8704? a|b|\par", ["café 😀 a|b|"]),
        (r"\trowd Part\cell Use\cell\row\trowd bolt\cell doors\cell\row", ["Part: bolt; Use: doors"]),
        (r"is {\strike 200 }\deleted 1\plain 350 m{\super 2}, H\sub 2\nosupersub O", ["is 350 m², H₂O"]),
        (r"{\listtext 1.\tab}Open\par{\listtext 2.\tab}Shut\par", ["1. Open\n2. Shut"]),
        (r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield\fftype1\ffres1}}{\fldrslt}}Nuts", ["☒ Nuts"]),
    ],
)
def test_rtf(texts, source, expected):
    assert texts("a.doc", rf"{{\rtf1\ansi {source}}}") == expected


@pytest.mark.parametrize(
    "source",
    [
        r"\ansicpg1252\deff0{\fonttbl{\f0 Times;}{\f1\fcharset204 Arial;}}\f0 caf\'e9 {\f1 \'c4\'e0}",
        r"\ansicpg1251{\fonttbl{\f0 Times;}{\f1\fcharset0 Arial;}}{\f1 caf\'e9} \f0\'c4\'e0",
        r"\ansicpg1252\deff1{\fonttbl\f0\fcharset0 Times;\f1\fcharset204 Arial;}\f0 caf\'e9 \plain\'c4\'e0",
    ],
)
def test_rtf_text_is_in_its_fonts_character_set(texts, source):
    assert texts("a.rtf", rf"{{\rtf1\ansi{source}\par}}") == ["café Да"]
