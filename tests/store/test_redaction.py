"""`redact` is matched against a whole document, and holds for all text that leaves the store."""

import json
from contextlib import contextmanager

import pytest

from ragctl.store.location import Location
from ragctl.store.scope import Scope
from ragctl.store.sqlite.reader import Index
from ragctl.text.guard import Guard
from tests import documents

FENCED = r"(?s)BEGIN SECRET.*?END SECRET"
KEY_LINES = "".join(f"Zq7xKw2Lm9Rt4Vb8Nc1Yd6Hf3Gj5Ps0Ae{n}\n" for n in range(60))
FILLER = " ".join(["The casing is drained before the frost comes."] * 40)


@pytest.fixture
def redacted(rag, docs, index_folder):
    """Index the documents, and open them under these patterns."""

    @contextmanager
    def redacted(*patterns, scope=None):
        rag.index(docs, keyword_only=True)
        with Index(Location(index_folder), Guard(redact=patterns)).snapshot(scope) as snapshot:
            yield snapshot

    return redacted


def shown(snapshot, path):
    """Every string that a caller can reach."""
    passages = snapshot.passages_of(str(path))
    assert len(passages) > 1
    return "\n".join(f"{passage.chunk!r} {passage.labelled}" for passage in passages)


@pytest.mark.parametrize(
    ("pattern", "secret"),
    [
        (FENCED, f"BEGIN SECRET\n{KEY_LINES}END SECRET"),
        (r"BEGIN KEY\n(?:\w+\n)+END KEY", f"```\nBEGIN KEY\n{KEY_LINES}END KEY\n```"),
        (r"token-\w+", "token-" + "Zq7xKw" * 1500),
        (r"pins: (\w+ )+end", "pins: " + "Zq7xKw " * 600 + "end"),
        (FENCED, "BEGIN SECRET\n\n## Zq7xKw [vault](https://example.org)\n\nZq7xKw\n\nEND SECRET"),
        (FENCED, "BEGIN SECRET\n\n| Zq7xKw | pin |\n|--|--|\n| a | Zq7xKw1 |\n| b | 2 |\n\nEND SECRET"),
    ],
    ids=["lines", "strict lines", "one word", "one line", "heading", "table"],
)
def test_a_secret_that_spans_chunks_is_hidden_and_its_surroundings_are_not(pattern, secret, put, redacted):
    path = put("key.md", f"# Deploy key\n\nOpening words.\n\n{secret}\n\n{FILLER}\n\nClosing words.\n")
    with redacted(pattern) as snapshot:
        text = shown(snapshot, path)
        assert not any("Zq7x" in found for found in snapshot.sample(["zq7xkw", "frost"], 100))
        last = snapshot.passages_of(str(path))[-1].chunk
    assert "Zq7x" not in text
    assert all(kept in text for kept in ("Deploy key", "Opening words.", "[redacted]", "Closing words."))
    assert last.lines_of(0, len(last.text))[1] == path.read_text().count("\n")


@pytest.mark.parametrize("pattern", [r"password: \S+", r"password:\s+\S+"])
def test_a_secret_that_spans_pages_is_hidden(pattern, put, redacted):
    path = put("a.pdf", documents.pdf(["Log in with the password:", "Hunter2 opens the valve."]))
    with redacted(pattern) as snapshot:
        text = shown(snapshot, path)
    assert ("Hunter2" in text, "opens the valve" in text) == (False, True)


PEM = ["-----BEGIN PRIVATE KEY-----", *KEY_LINES.split(), "-----END PRIVATE KEY-----"]
AROUND = ["The key follows.", *PEM, "Keep it safe."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((f"a.{suffix}", lambda: "\n".join(AROUND)) for suffix in ("txt", "md", "rst", "log", "py")),
        ("a.yaml", lambda: "key: |\n  " + "\n  ".join(AROUND)),
        ("a.json", lambda: json.dumps({"key": "\n".join(PEM), "note": "Keep it safe."})),
        ("a.html", lambda: "<p>" + "<br>".join(AROUND)),
        ("a.eml", lambda: "From: a@example.org\nSubject: Key\n\n" + "\n".join(AROUND)),
        ("a.docx", lambda: documents.docx(AROUND)),
        ("a.pdf", lambda: documents.pdf([*PEM[:4], *AROUND[-2:]])),
        ("a.xlsx", lambda: documents.xlsx({"Keys": [[n, line] for n, line in enumerate(["Key", *AROUND])]})),
        ("a.zip", lambda: documents.archive({"key.txt": "\n".join(AROUND)})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_private_key_is_hidden_in_any_format(name, content, put, redacted):
    path = put(name, content())
    with redacted(r"(?s)-----BEGIN PRIVATE KEY-----.*?-----END PRIVATE KEY-----") as snapshot:
        text = shown(snapshot, path)
    assert ("Zq7x" in text, "Keep it safe" in text) == (False, True)


def test_a_pattern_for_the_rest_of_a_line_stops_at_its_row(put, redacted):
    path = put("a.csv", "host,password\n" + "".join(f"pump{n},Zq7x{n}\n" for n in range(5)))
    with redacted("password: .*") as snapshot:
        texts = [passage.chunk.text for passage in snapshot.passages_of(str(path))]
    assert texts == [f"host: pump{n}; [redacted]" for n in range(5)]


def test_only_the_cells_that_hold_a_secret_are_withheld(put, redacted):
    path = put("staff.csv", "name,grade,ssn\nAda,5,555-55-5555\nBo,7,unknown\n")
    with redacted(r"\d{3}-\d\d-\d{4}") as snapshot:
        passages = snapshot.passages_of(str(path))
        rows = [[cell.text for cell in passage.chunk.record.cells] for passage in passages]
        assert list(map(list, zip(*snapshot.table(passages[1].id).texts, strict=True))) == rows
    assert rows == [["Ada", "5", "[redacted]"], ["Bo", "7", "unknown"]]


def test_a_file_is_known_to_be_altered_or_not(put, redacted):
    secret, plain = (
        put("a.md", f"BEGIN SECRET\n{KEY_LINES}END SECRET"),
        put("b.md", "BEGIN SECRET, they say."),
    )
    with redacted(FENCED, scope=Scope(("b.md",))) as snapshot:
        assert [snapshot.is_redacted(str(path)) for path in (secret, plain)] == [True, False]
        assert snapshot.passages_of(str(secret)) == []


def test_what_is_remembered_of_a_file_does_not_outlive_an_edit(put, docs, rag, index_folder):
    index = Index(Location(index_folder), Guard(redact=[r"pin \d+"]))
    for text, expected in [("A pump.", "A pump."), ("A pin 1234.", "A [redacted].")]:
        path = put("a.txt", text)
        rag.index(docs, keyword_only=True)
        with index.snapshot() as snapshot:
            assert [passage.chunk.text for passage in snapshot.passages_of(str(path))] == [expected]
