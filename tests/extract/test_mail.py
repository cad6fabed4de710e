"""Single messages, mailboxes and Outlook files."""

import struct
from base64 import b64encode
from email.message import EmailMessage

import pytest
from compressed_rtf import compress

from tests import documents
from tests.extract.ole import ole_file

SENT, JUST_EARLIER = "2031-03-05T09:00:00+01:00", "2031-03-05T08:59:59+01:00"
QUOTED = "Quoted earlier message"


def mail(subject, plain=None, html=None, charset="utf-8", date="Wed, 05 Mar 2031 09:00:00 +0100", **how):
    message = EmailMessage()
    message["Subject"], message["From"], message["Date"] = subject, "Zoë <zoe@example.org>", date
    if plain is not None:
        message.set_content(plain, charset=charset, **how)
    if html is not None:
        message.add_alternative(html, subtype="html")
    return message


@pytest.fixture
def body(texts):
    return lambda *parts, **how: texts("a.eml", mail("Hi", *parts, **how).as_bytes())[3:]


def test_a_message_has_its_plain_part_and_every_readable_attachment(read):
    message = mail("Café", "Plain words", "<p>Rich words")
    for name, content in [
        ("locked.pdf", documents.pdf(["x"], locked=True)),
        ("plan.bin", documents.docx(["Dig"])),
    ]:
        message.add_attachment(content, "application", "octet-stream", filename=name)
    message.add_attachment(mail("Earlier", "Old words", date="Tue, 04 Mar 2031 09:00:00 +0000"))
    blocks = read("a.eml", message.as_bytes())
    assert [(block.kind, block.text) for block in blocks if not block.text.startswith("From")] == [
        ("date", SENT),
        ("heading", "Café"),
        ("prose", "Plain words"),
        ("heading", "locked.pdf"),
        ("unread", "needs a password (locked.pdf)"),
        ("heading", "plan.bin"),
        ("prose", "Dig"),
        ("date", "2031-03-04T09:00:00+00:00"),
        ("heading", "Earlier"),
        ("prose", "Old words"),
        ("date", SENT),
    ]
    assert blocks[2][:2] == ("prose", "From: Zoë <zoe@example.org>; Date: Wed, 05 Mar 2031 09:00:00 +0100")
    assert [block.level for block in blocks if block.level] == [1, 2, 2, 2]
    assert not any(block.lines for block in blocks)


@pytest.mark.parametrize("plain", [None, " "])
def test_a_message_without_plain_words_has_its_html(body, plain):
    assert body(plain, "<p>Rich words") == ["Rich words"]


@pytest.mark.parametrize(("charset", "text"), [("iso-2022-jp", "日本語"), ("iso-8859-2", "č")])
def test_a_message_honours_its_charset(body, charset, text):
    assert body(text, charset=charset) == [text]


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("iso-8859-1", "cp1252", "“Café” – €3"),
        ("gb2312", "gbk", "朱镕基"),
        ("ks_c_5601-1987", "cp949", "똠방"),
        ("iso-2022-kr", "iso2022_kr", "한국"),
    ],
)
def test_a_charset_is_taken_as_mailers_mean_it(texts, label, encoding, text):
    header = f"Subject: Hi\nContent-Type: text/plain; charset={label}\nContent-Transfer-Encoding: base64\n\n"
    assert texts("a.eml", header.encode() + b64encode(text.encode(encoding)))[-1] == text


def test_a_message_whose_lines_end_in_carriage_returns(texts):
    text = " ".join(["café"] * 40)
    assert (
        texts("a.eml", mail("Hi", text, cte="quoted-printable").as_bytes().replace(b"\n", b"\r"))[-1] == text
    )


def test_quotes_come_last_under_their_own_dates(body):
    reply = "On 4 Mar Ann wrote:\n> Friday?\n>\n> On 30 Dec Zoë wrote:\n> > Monday.\nNo, Sunday.\n"
    assert body(reply) == [
        "No, Sunday.",
        *("2031-03-04T00:00:00+01:00", QUOTED, "On 4 Mar Ann wrote:", "Friday?"),
        *("2030-12-30T00:00:00+01:00", QUOTED, "On 30 Dec Zoë wrote:", "Monday."),
    ]


@pytest.mark.parametrize(
    ("quote", "date"),
    [
        ("> Old.", JUST_EARLIER),
        ("Ann wrote:\n> Old.", JUST_EARLIER),
        (
            "On Tue, Mar 4, 2031 at 2:30 PM April Li <a1@example.org>\nwrote:\n\n> Old.",
            "2031-03-04T14:30:00+01:00",
        ),
        ("Am 01.02.2031 um 10:00 schrieb Ann:\n> Old.", "2031-02-01T10:00:00+01:00"),
        ("On 01/02/2031 10:00, Ann wrote:\n> Old.", JUST_EARLIER),
        ("On 03/04/2031 10:00, Ann wrote:\n> Old.", "2031-03-04T10:00:00+01:00"),
        ("On 5 Mar 2031, at 11:00, Ann wrote:\n> Old.", JUST_EARLIER),
        (
            "-----Original Message-----\nFrom: Ann\nSent: 3 March 2031 08:15\nTo: Zoë\n\nOld.",
            "2031-03-03T08:15:00+01:00",
        ),
        ("From: Ann\nSent: Monday, March 3, 2031 8:15 PM\nSubject: Hi\n\nOld.", "2031-03-03T20:15:00+01:00"),
    ],
)
def test_how_mailers_quote(body, quote, date):
    found = body(f"New.\n\n{quote}\n")
    assert (found[:3], found[-1]) == (["New.", date, QUOTED], "Old.")


def test_a_quote_in_html(body):
    page = '<p>New.<blockquote>Indented.</blockquote><blockquote type="cite">Old.</blockquote><p>Bye.'
    assert body(None, page) == ["New.", "Indented.", "Bye.", JUST_EARLIER, QUOTED, "Old."]


@pytest.mark.parametrize(
    "text", [">5 mm is too much.", "From: Leeds\nTo: York\nDate: 3 May", "Ann wrote:\nNo."]
)
def test_what_only_looks_like_a_quote(body, text):
    assert QUOTED not in body(text)


@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_mailbox(outline, name, line_end):
    messages = [
        mail("Crane", "Süd yard", cte="base64").as_bytes(),
        b"X-Mozilla-Status: 0009\nSubject: Deleted\n\nGone\n",
        b"Subject: Undated\n\nFrom now on,\n>From here.\n",
    ]
    box = b"".join(b"From - Wed Mar  5 09:00:00 2031\n" + message + b"\n" for message in messages)
    assert [found for found in outline(name, box.replace(b"\n", line_end)) if "Zoë" not in found[1]] == [
        ("date", SENT),
        ("heading", "Crane"),
        ("prose", "Süd yard"),
        ("date", ""),
        ("heading", "Undated"),
        ("prose", "From now on,\nFrom here."),
    ]


def properties(header_bytes=32, numbers=b"", **streams):
    """A stream's key is its tag and type after an x."""
    named = {f"__substg1.0_{key[1:]}": value for key, value in streams.items()}
    encoded = {
        name: value.encode("utf-16-le") if isinstance(value, str) else value for name, value in named.items()
    }
    return encoded | {"__properties_version1.0": bytes(header_bytes) + numbers}


def test_an_outlook_message_with_attachments(texts):
    sent = struct.pack("<HH4xQ", 0x40, 0x39, 116444736000000000 + 86400 * 10**7)
    message = properties(
        32, sent, x0037001F="Site", x0C1A001F="Ann", x5D01001F="a@b.example", x1000001F="Go."
    )
    message["__attach_version1.0_#00000000"] = properties(
        8, x3707001F="a.docx", x37010102=documents.docx(["Dig"])
    )
    message["__attach_version1.0_#00000001"] = properties(8, x3701000D=properties(24, x0037001F="Inner"))
    assert [
        text for text in texts("a.msg", ole_file(message)) if not text.startswith("1970-01-02T00:00")
    ] == [
        "Site",
        "From: Ann <a@b.example>; Date: Fri, 02 Jan 1970 00:00:00 +0000",
        *("Go.", "a.docx", "Dig", "Inner"),
    ]


@pytest.mark.parametrize(
    "stream",
    [
        {"x1000001E": "Да.".encode("cp1251")},
        {"x10130102": "<p>Да.".encode()},
        {"x10090102": compress(rb"{\rtf1\ansi\ansicpg1251 \'c4\'e0.}")},
    ],
)
def test_an_outlook_body_in_each_form(texts, stream):
    code_page = struct.pack("<HH4xQ", 3, 0x3FFD, 1251)
    assert texts("a.msg", ole_file(properties(32, code_page, **stream)))[-1] == "Да."
