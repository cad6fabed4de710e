"""Writers of the smallest real documents, so that tests need no binary fixtures."""

import io
import struct
import zipfile
from html import escape

_WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
_ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "table", "draw", "presentation", "style")
)
_FONT = "<</Type/Font/Subtype/Type1/BaseFont/{}/Encoding/WinAnsiEncoding>>"
_HELVETICA = _FONT.format("Helvetica")


def pdf(pages: list[str], *, locked: bool = False) -> bytes:
    """A page for each string, and a printed line for each of its lines."""
    return drawn_pdf([printed(page) for page in pages], locked=locked)


def printed(text: str, x: float = 72, y: float = 740, size: float = 10, font: str = "F") -> str:
    """`font` is F, or B for bold, or M for fixed width."""
    lines = "".join(f"<{line.encode('cp1252').hex()}> Tj T* " for line in text.split("\n"))
    return f"BT /{font} {size} Tf {size * 1.2} TL {x} {y} Td {lines}ET "


def drawn_pdf(
    pages: list[str],
    *,
    font: str = _HELVETICA,
    locked: bool = False,
    rotate: int = 0,
    bookmarks: tuple[str, str] | None = None,
    fields: tuple[str, ...] = (),
    properties: str = "",
    stream: str = "",
) -> bytes:
    """A page for each content stream.

    `bookmarks` are a parent and its child, and `fields` the entries of widgets, all on the first page.
    `stream` is object 4, for `font` to refer to.
    """
    first = 8 + len(fields)
    kids = " ".join(f"{first + 2 * at} 0 R" for at in range(len(pages)))
    widgets = " ".join(f"{8 + at} 0 R" for at in range(len(fields)))
    catalog = (f"/AcroForm<</Fields[{widgets}]>>" if fields else "") + (
        "/Outlines 5 0 R" if bookmarks else ""
    )
    parent, child = (f"/Title({title})/Dest[{first} 0 R/Fit]" for title in bookmarks or ("", ""))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        font,
    ]
    objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    objects += ["<</First 6 0 R>>", f"<<{parent}/First 7 0 R>>", f"<<{child}>>"]
    objects += [f"<</Type/Annot/Subtype/Widget{field}>>" for field in fields]
    fonts = f"/F 3 0 R/B{_FONT.format('Helvetica-Bold')}/M{_FONT.format('Courier')}"
    for content in pages:
        page = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Rotate {rotate}/Resources<</Font<<{fonts}>>>>"
        objects.append(f"<<{page}/Annots[{widgets}]/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(content)}>>\nstream\n{content}\nendstream")
        widgets = ""
    objects.append(f"<<{properties}>>")
    trailer = f"/Root 1 0 R/Info {len(objects)} 0 R"
    if locked:
        objects.append(f"<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>")
        trailer += f"/Encrypt {len(objects)} 0 R/ID[<00><00>]"
    body, offsets = io.StringIO(), []
    body.write("%PDF-1.4\n")
    for number, content in enumerate(objects, 1):
        offsets.append(f"{body.tell():010} 00000 n \n")
        body.write(f"{number} 0 obj\n{content}\nendobj\n")
    size = len(objects) + 1
    table = f"xref\n0 {size}\n0000000000 65535 f \n{''.join(offsets)}"
    body.write(f"{table}trailer\n<</Size {size}{trailer}>>\nstartxref\n{body.tell()}\n%%EOF\n")
    return body.getvalue().encode()


def picture(text: str, form: str = "PNG") -> bytes:
    """`text` as pixels. With the form "PDF", a scanned page."""
    from PIL import Image, ImageDraw

    image, out = Image.new("RGB", (640, 200), "white"), io.BytesIO()
    ImageDraw.Draw(image).text((30, 70), text, fill="black", font_size=40)
    image.save(out, form, resolution=200)
    return out.getvalue()


def archive(members: dict[str, str | bytes]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in members.items():
            package.writestr(name, content)
    return out.getvalue()


def docx(paragraphs: list[str]) -> bytes:
    return word_package("".join(map(word_paragraph, paragraphs)))


def word_paragraph(text: str, style: str = "Normal") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{escape(text)}</w:t></w:r></w:p>'


def word_package(body: str, footnotes: str = "") -> bytes:
    return archive(
        {
            "[Content_Types].xml": "<Types/>",
            "word/document.xml": f"<w:document {_WORD}><w:body>{body}</w:body></w:document>",
            "word/footnotes.xml": f"<w:footnotes {_WORD}>{footnotes}</w:footnotes>",
        }
    )


def xlsx(sheets: dict[str, list[list[object]]]) -> bytes:
    import xlsxwriter  # comes with python-pptx

    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return out.getvalue()


def xls(name: str, rows: list[list[str]], *, is_hidden: bool = False, hidden_row: int | None = None) -> bytes:
    def record(kind: int, body: bytes = b"") -> bytes:
        return struct.pack("<HH", kind, len(body)) + body

    def begin(part: int) -> bytes:
        return record(0x809, struct.pack("<HH12x", 0x600, part))

    def book(sheet_at: int) -> bytes:
        entry = struct.pack("<IHBB", sheet_at, is_hidden, len(name), 1) + name.encode("utf-16-le")
        return begin(0x5) + record(0x85, entry) + record(0xA)

    cells = (
        record(0x204, struct.pack("<4HB", top, left, 0, len(cell), 1) + cell.encode("utf-16-le"))
        for top, row in enumerate(rows)
        for left, cell in enumerate(row)
    )
    hiding = record(0x208, struct.pack("<H4xH4xI", hidden_row, 255, 0x120)) if hidden_row else b""
    return compound_file(
        "Workbook", book(len(book(0))) + begin(0x10) + hiding + b"".join(cells) + record(0xA)
    )


def compound_file(stream: str, content: bytes = b"") -> bytes:
    """An OLE file with one stream of 4,096 bytes: sector 0 is the FAT, 1 the directory, 2 to 9 the stream."""
    free, end = -1, -2

    def entry(name: str, kind: int, child: int, start: int, size: int) -> bytes:
        fields = (name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, free, free, child, start, size)
        return struct.pack("<64sHBB3i36xiQ", *fields)

    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<9i", 1, 1, 0, 4096, end, 0, end, 0, 0)
    fat = struct.pack("<10i", -3, end, *range(3, 10), end)
    directory = entry("Root Entry", 5, 1, end, 0) + entry(stream, 2, free, 2, 4096)
    return (
        header.ljust(512, b"\xff")
        + fat.ljust(512, b"\xff")
        + directory.ljust(512, b"\0")
        + content.ljust(4096, b"\0")
    )


def opendocument(kind: str, body: str, manifest: str = "") -> bytes:
    """`kind` is text, spreadsheet or presentation."""
    content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return archive(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {_ODF}>{content}</office:document-content>",
            "META-INF/manifest.xml": f"<manifest>{manifest}</manifest>",
        }
    )


def epub(chapters: list[str], extra: dict[str, str] | None = None) -> bytes:
    """The chapters are stored backwards, so only the spine gives their order."""
    numbers = range(len(chapters))
    items = "".join(
        f'<item id="c{n}" href="part%20{n}.xhtml" media-type="application/xhtml+xml"/>' for n in numbers
    )
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    page = "<html><head><title/></head><body>{}</body></html>"
    return archive(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="book/all.opf"/></container>',
            "book/all.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
            **{f"book/part {n}.xhtml": page.format(chapters[n]) for n in reversed(numbers)},
            **(extra or {}),
        }
    )
