"""Single messages, mailboxes and Outlook files."""

import quopri
import struct
from base64 import b64encode
from email.message import EmailMessage

import pytest
from asn1crypto.cms import ContentInfo
from compressed_rtf import compress

from ragctl.extract import FailedError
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


def test_a_lists_archive_has_a_message_for_each_disguised_sender(texts):
    one = "From {0} at b.example  Mon Jan  6 09:12:00 2031\nFrom: {0} at b.example ({1})\nSubject: {2}\n\nHello.\n\n"
    assert texts("2031-January.txt", one.format("a", "Ann", "Seed") + one.format("c", "Cy", "Tap"))[5:] == [
        *("Tap", "From: c at b.example (Cy)", "Hello."),
    ]


@pytest.mark.parametrize("media", ["rfc822", "global"])
@pytest.mark.parametrize(
    ("name", "encode"), [("base64", b64encode), ("quoted-printable", quopri.encodestring)]
)
def test_an_attached_mail_that_was_encoded(texts, media, name, encode):
    subject = "The lift = " + "very " * 20 + "slow"
    inner = encode(f"Subject: {subject}\n\nOn 21 April.\n".encode())
    outer = f"Subject: Fwd\nContent-Type: message/{media}\nContent-Transfer-Encoding: {name}\n\n"
    assert list(filter(None, texts("a.eml", outer.encode() + inner))) == ["Fwd", subject, "On 21 April."]


def winmail(*attributes):
    parts = (
        struct.pack("<BII", level, name, len(data)) + data + bytes(2) for level, name, data in attributes
    )
    return b"\x78\x9f\x3e\x22\0\0" + b"".join(parts)


def tnef_property(kind, tag, data):
    return struct.pack("<IHHII", 1, kind, tag, 1, len(data)) + data + bytes(-len(data) % 4)


def test_winmail_gives_its_rich_body_its_files_and_its_mails(texts):
    forwarded = bytes(16) + winmail((1, 0x8004, b"Inner\0"))
    packed = winmail(
        (1, 0x9003, tnef_property(0x102, 0x1009, compress(rb"{\rtf1 See the note.}"))),
        *((2, 0x9002, bytes(14)), (2, 0x8010, b"GATECO~1.TXT\0"), (2, 0x800F, b"It is 58.")),
        (2, 0x9005, tnef_property(0x1F, 0x3707, "gate code.txt\0".encode("utf-16-le"))),
        *((2, 0x9002, bytes(14)), (2, 0x9005, tnef_property(0x0D, 0x3701, forwarded))),
    )
    outer = (
        b"Subject: A\nContent-Type: application/ms-tnef\nContent-Transfer-Encoding: base64\n\n"
        + b64encode(packed)
    )
    assert list(filter(None, texts("a.eml", outer)))[-4:] == [
        "See the note.",
        "gate code.txt",
        "It is 58.",
        "Inner",
    ]
    with pytest.raises(FailedError, match="truncated"):
        texts("winmail.dat", packed[:-9])


def test_a_signed_outlook_message_gives_what_was_signed(texts):
    part = b'Content-Type: text/plain; name="q.txt"\n\nIt is 34.'
    signed = b"Content-Type: multipart/signed; boundary=b\n\n--b\n" + part + b"\n--b--"
    message = properties(32, x0037001F="Quote", x1000001F="Attached.")
    message["__attach_version1.0_#00000000"] = properties(8, x370E001F="multipart/signed", x37010102=signed)
    assert texts("a.msg", ole_file(message))[-3:] == ["Attached.", "q.txt", "It is 34."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("smime.p7m", b"Content-Type: text/plain\n" + b"X: y\n" * 30 + b"\nIt is 34."),
        ("a.docx.p7m", documents.docx(["It is 34."])),
    ],
)
def test_a_file_inside_its_signature(texts, name, content):
    inner = {"content_type": "data", "content": content}
    signed = {"version": "v1", "digest_algorithms": [], "encap_content_info": inner, "signer_infos": []}
    assert (
        texts(name, ContentInfo({"content_type": "signed_data", "content": signed}).dump())[-1] == "It is 34."
    )


def with_names(message, group, *numbers):
    """Properties from 0x8000 on stand for these numbers of one set."""
    entries = b"".join(struct.pack("<IHH", number, 3 << 1, at) for at, number in enumerate(numbers))
    names = {"__substg1.0_00020102": struct.pack("<I12x", group), "__substg1.0_00030102": entries}
    return ole_file(message | {"__nameid_version1.0": names})


@pytest.mark.parametrize(
    ("day", "shown"), [(15, "Thu, 15 Jan 1970 10:00:00 +0100"), (196, "Wed, 15 Jul 1970 11:00:00 +0200")]
)
def test_an_appointment_has_its_place_and_its_organisers_time(texts, day, shown):
    start = struct.pack("<HH4xQ", 0x40, 0x8001, 116444736000000000 + ((day - 1) * 24 + 9) * 3600 * 10**7)
    zone = struct.pack("<3i16H", -60, 0, -60, 0, 10, 0, 5, 3, 0, 0, 0, 0, 3, 0, 5, 2, 0, 0, 0)
    message = properties(32, start, x0037001F="Review", x8000001F="Room 4", x80020102=bytes(30) + zone)
    assert (
        texts("a.msg", with_names(message, 0x62002, 0x8208, 0x820D, 0x825E))[-1]
        == f"Location: Room 4; Starts: {shown}"
    )


def test_a_contact_has_its_fields(texts):
    contact = properties(32, x0037001F="Ann", x3A16001F="Mill", x3A1C001F="555 01", x8000001F="a@b.example")
    assert (
        texts("a.msg", with_names(contact, 0x62004, 0x8083))[-1]
        == "Company: Mill; Email: a@b.example; Mobile phone: 555 01"
    )


def test_an_outlook_message_without_a_code_page_goes_by_its_language_in_any_letter_case(texts):
    message = properties(32, struct.pack("<HH4xQ", 3, 0x3FF1, 0x419), x1000001E="Да.".encode("cp1251"))
    message["__attach_version1.0_#00000000"] = properties(8, x3707001F="a.txt", x37010102=b"Dig")
    assert texts("a.msg", ole_file({name.upper(): data for name, data in message.items()}))[-3:] == [
        "Да.",
        "a.txt",
        "Dig",
    ]


def test_spaces_after_a_header_are_dropped(texts):
    clean = "From: a@example.org\nTo: b@example.org\nSubject: Pump\n\nIt runs.\n"
    assert texts("a.eml", clean.replace(".org\n", ".org  \n")) == texts("a.eml", clean)
