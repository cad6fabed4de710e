"""Search finds what people mean: names, other spellings, slips of the finger. Copies take one place."""

import pytest

from ragctl import IndexRequest, drain
from ragctl.search.spelling import correct


def first(rag, query):
    return rag.query(query, mode="keyword").hits[0]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Seal KT-4471 is silicone.", "KT4471"),
        ("Seal KT4471 is silicone.", "KT-4471"),
        ("Seal KT 4471 is silicone.", "kt4471"),
        ("Seal KT-4471 is silicone.", "is the KT4471 one still made"),
        ("Hafenstraße 12", "Hafenstrasse"),
        ("Hafenstrasse 12", "Hafenstraße"),
        ("Ask Müller.", "Mueller"),
        ("Ask Mueller.", "müller"),
        ("Set ServerAliveCountMax.", "server alive count"),
        ("Set TCPKeepAlive.", "tcp keep alive"),
    ],
)
def test_another_spelling_finds_it(text, query, put, docs, rag):
    path = put("a.txt", text)
    put("b.txt", "The KT4417 and KT-4741, from the Hafenallee.")
    rag.index(docs, keyword_only=True)
    assert first(rag, query).path == str(path)


def test_a_slip_is_corrected_and_the_correction_is_shown(put, docs, cli):
    put("a.txt", "Mileage is paid monthly."), put("b.txt", "Limit the bandwidth.")
    cli("index", docs, "--keyword-only")
    outcome = cli("query", "milage", "--mode", "keyword", "--json")
    assert (outcome.json["query"], outcome.json["corrections"]) == ("milage", {"milage": "mileage"})
    assert outcome.json["hits"][0]["text"] == "Mileage is paid monthly."
    assert "Searched for bandwidth" in cli("query", "Bandwith?", "--mode", "keyword").err


@pytest.mark.parametrize(
    "query",
    [
        "--bandwith",
        "max_bandwith",
        "MaxBandwith",
        "bandwith2",
        '"bandwith"',
        "ask Marla",
        "bandwith.conf",
        "lmit",
    ],
)
def test_identifiers_names_quotes_and_short_words_are_not_corrected(query, put, docs, rag):
    put("a.txt", "Marta can limit the bandwidth.")
    rag.index(docs, keyword_only=True)
    assert rag.query(query, mode="keyword").corrections == {}


def test_a_correction_does_not_give_away_a_redacted_word(put, docs, home, cli):
    put("a.txt", "password: swordfish")
    (home / "config.toml").write_text("redact = ['password: \\S+']")
    cli("index", docs, "--keyword-only")
    assert "swordfish" not in "".join(cli("query", "swordfsh", "--mode", "keyword", "--json")[1:])


def test_file_and_folder_names_are_searched_and_follow_a_rename(put, docs, rag):
    put("boilers/Heron.md", "Service it yearly.")
    osprey = put("pumps/Osprey_manual.md", "Service it monthly.")
    rag.index(docs, keyword_only=True)
    assert [first(rag, query).text[11:] for query in ("osprey", "boiler")] == ["monthly.", "yearly."]
    osprey.rename(osprey.with_name("Kestrel.md"))
    rag.index(keyword_only=True)
    assert (rag.query("osprey", mode="keyword").hits, first(rag, "kestrel").label) == ([], "Kestrel")
    moved = docs.rename(docs.with_name("harbour"))
    drain(rag.stream(IndexRequest(move_root=(str(docs), str(moved)), keyword_only=True)))
    assert [len(rag.query(name, mode="keyword").hits) for name in ("harbour", "docs", docs.parent.name)] == [
        2,
        0,
        0,
    ]


@pytest.mark.parametrize("mode", ["keyword", "vector", "hybrid"])
def test_identical_copies_take_one_place_however_many(mode, put, docs, rag):
    copies = [str(put(f"{n:03}/a.txt", "valve valve")) for n in range(150)]
    other = put("b.txt", "one valve among other things")
    rag.index(docs)
    found = {hit.text: sorted([hit.path, *hit.copies]) for hit in rag.query("valve", mode=mode).hits}
    assert found == {"valve valve": copies, "one valve among other things": [str(other)]}
    assert rag.query("valve", mode=mode, path="007").hits[0].copies == ()


@pytest.mark.parametrize(
    ("text", "indexed", "meant"),
    [
        ("Summarise the report", "summaries", None),
        ("wie aktualisiere ich das", "aktualisieren", None),
        ("the sumaries of the report", "summaries", "the summaries of the report"),
    ],
)
def test_a_valid_word_is_no_slip(text, indexed, meant):
    def sample(words, count):
        return [indexed] * (indexed in words)

    assert correct(text, sample, lambda word: False)[0] == (meant or text)


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
def test_a_quoted_phrase_is_not_forgiven(rag, put, docs, mode):
    put("a.txt", "A zebra was crossing the road.")
    put("b.md", "Paint the Pelican\ncrossing in spring.")
    rag.index(docs)
    assert rag.query('"zebra crossing"', mode=mode).hits == []
    assert [hit.path[-4:] for hit in rag.query('"pelican crossing"', mode=mode).hits] == ["b.md"]
