"""Seeded damage to documents, of kinds that get past a container's checks and reach the reader inside."""

import io
import re
import zipfile
import zlib
from random import Random

from tests.documents import archive

NUMBERS = [b"0", b"-1", b"1", b"255", b"65536", b"1048576", b"2147483648", b"9" * 30, b"1e999", b"nan", b""]
MARKS = [
    *(bytes([mark]) for mark in b"\0\b\t\n\f\r\x1b\xff \"'\\|,;:.-=*#`_%[]{}()<>/@?"),
    *(
        mark.encode()
        for mark in ("\n\n", "    ", "\xa0", "²", "٣", "İ", "\u2028", "\u0301", "\ufeff", "🙂", "中")
    ),
    *(b"&#0;", b"&#xD800;", b"\\ud800", b"\\u-10240?", b"=?utf-7?q?+2AA-?=", b"0000-00-00", b"9999-12-31"),
]
WORDS = [b"\0", b"\x01", b"\x7f", b"\xff", b"\0\0", b"\xff\xff", b"\0\xd8", b"\xff\xff\xff\x7f", b"\xff" * 8]
NUMBER = re.compile(rb"\d+")
LINE = re.compile(rb".+\n?|\n")
TOKEN = re.compile(rb"\w+|\W", re.DOTALL)
XML_VALUE = re.compile(rb'(?<==")(?!http|urn:)[^"]*|(?<=>)[^<\n]+')
XML_LEAF = re.compile(rb"<[^<>]+/>|<([\w:]+)[^<>]*>[^<]*</\1>|\s[\w:]+=\"(?!http|urn:)[^\"]*\"")
FILLED_BYTE = re.compile(rb"[^\0\xff]")


def mutants(originals: dict[str, bytes], seed: int, count: int) -> dict[str, bytes]:
    """A format with many originals is drawn more often, but does not crowd out the rest. One in ten is zipped."""
    random, by_suffix, made = Random(seed), {}, {}
    for name in sorted(originals):
        by_suffix.setdefault(name.rpartition(".")[2], []).append(originals[name])
    weights = [len(contents) ** 0.5 for contents in by_suffix.values()]
    for number, suffix in enumerate(random.choices(list(by_suffix), weights, k=count)):
        name, content = f"{number}.{suffix}", mutate(random.choice(by_suffix[suffix]), random)
        made |= {f"{name}.zip": archive({name: content})} if random.random() < 0.1 else {name: content}
    return made


def mutate(content: bytes, random: Random) -> bytes:
    if random.random() < 0.95 and (members := unzipped(content)):
        name = random.choices(list(members), [0.1 if "theme" in name else 1 for name in members])[0]
        return archive(members | {name: mutate(members[name], random)})
    is_binary = content.startswith((b"\xd0\xcf", b"PK", b"\x1f\x8b"))
    change = overwrite if is_binary else edit_xml if content.startswith(b"<") else edit_text
    for _ in range(random.choice([1, 1, 2, 4, 8])):
        content = change(content, random)
    return content


def unzipped(content):
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as package:
            return {name: package.read(name) for name in package.namelist()}
    except (zipfile.BadZipFile, zlib.error, RuntimeError):  # the last, for a password
        return {}


def overwrite(content, random):
    """Near bytes that are in use, and leaving every offset as it was."""
    at = max(0, pick(FILLED_BYTE, content, random).start + random.randint(-2, 2))
    word = random.choice([*WORDS, random.randbytes(1), random.randbytes(2)])
    return content[:at] + word + content[at + len(word) :]


def edit_xml(content, random):
    """Mostly leaving it well formed."""
    if random.random() < 0.1:
        return edit_text(content, random)
    if random.random() < 0.4:
        leaf = pick(XML_LEAF, content, random)
        return spliced(content, leaf, content[leaf] * random.choice([0, 0, 2, 50]))
    value, other = (pick(XML_VALUE, content, random) for _ in range(2))
    new = random.choice([random.choice(NUMBERS), content[other], edit_text(content[value], random)])
    return spliced(content, value, new)


def edit_text(content, random):
    pattern = random.choice([NUMBER, LINE, TOKEN, TOKEN])
    part, other = (pick(pattern, content, random) for _ in range(2))
    old, mark = content[part], random.choice(MARKS)
    if random.random() < 0.02:
        return content[: part.start]
    if random.random() < 0.03:  # a long run finds what is not linear
        unit = random.choice([old, mark, old + mark])
        return spliced(content, part, unit * (8000 // (len(unit) + 1)))
    new = NUMBERS if pattern is NUMBER else [b"", old * 2, content[other], mark, mark + old]
    return spliced(content, part, random.choice(new))


def pick(pattern, content, random):
    return slice(*random.choice([found.span() for found in pattern.finditer(content)] or [(0, 0)]))


def spliced(content, part, new):
    return content[: part.start] + new + content[part.stop :]
