"""What `extract` keeps between runs, and when that goes."""

from itertools import islice

import pytest

from ragctl import DocumentRow
from ragctl.ingest import watch
from tests.fields.conftest import FIELDS, FLAGS, invoice, values


def kept(home):
    return b"".join(path.read_bytes() for path in (home / "fields").rglob("*") if path.is_file())


def test_only_what_is_new_or_changed_is_read(rag, docs, put, invoices, script):
    first = rag.extract(docs, fields=FIELDS)
    script.decoders.clear()
    rag.index(docs)
    again = rag.extract(fields=FIELDS)
    assert (first.read, again.read, script.decoders) == (2, 0, [])
    assert again.rows[0].fields["total"].value == 2380
    put("a.md", invoice("Acme Ltd", "$7"))
    invoices[1].rename(docs / "c.md")
    changed = rag.extract(docs, fields=FIELDS)
    assert (changed.read, [row.fields["total"].value for row in changed.rows]) == (1, [7, -4.5])
    assert rag.extract(docs, fields=[*FIELDS, "more=What else?"]).read == 2


def test_an_interrupted_run_resumes(rag, docs, invoices):
    def interrupt(event):
        if isinstance(event, DocumentRow):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rag.extract(docs, fields=FIELDS, on_event=interrupt)
    assert rag.extract(docs, fields=FIELDS).read == 1


def test_max_time_gives_what_is_kept_and_leaves_the_rest(cli, docs, invoices):
    cli("index", docs)
    cli("extract", invoices[1], *FLAGS)
    outcome = cli("extract", *FLAGS, "--max-time", "0", "--json")
    assert (outcome.code, outcome.json["deferred"], len(outcome.json["rows"])) == (3, 1, 1)
    assert "left 1 document for the next run" in outcome.err


def test_no_words_are_kept_and_a_deleted_file_leaves_no_trace(cli, home, docs, invoices):
    cli("index", docs)
    cli("extract", *FLAGS)
    assert [trace in kept(home) for trace in (b"a.md", b"Acme", b"issued")] == [True, False, False]
    invoices[0].unlink()
    cli("index")
    assert [trace in kept(home) for trace in (b"a.md", b"b.md")] == [False, True]
    cli("index", "--forget", docs)
    assert b"b.md" not in kept(home)


def test_a_watcher_erases_what_was_kept_of_a_deleted_file(cli, home, docs, invoices, monkeypatch):
    cli("index", docs), cli("extract", *FLAGS)
    invoices[0].unlink()
    outcomes = watch.Watch.outcomes
    monkeypatch.setattr(watch.Watch, "outcomes", lambda self: (first for first in islice(outcomes(self), 1)))
    assert cli("index", "--watch").code == 0
    assert [trace in kept(home) for trace in (b"a.md", b"b.md")] == [False, True]


def test_a_new_redact_pattern_holds_for_what_was_kept(cli, home, docs, invoices):
    cli("index", docs)
    cli("extract", *FLAGS)
    (home / "config.toml").write_text('redact = ["Acme Ltd"]')
    outcome = cli("extract", *FLAGS, "--json")
    assert ("Acme" in outcome.out, outcome.json["rows"][0]["fields"]["vendor"]["reason_code"]) == (
        False,
        "refused",
    )


def test_it_is_encrypted_with_the_index_and_follows_its_key(cli, home, docs, invoices, monkeypatch):
    pytest.importorskip("sqlcipher3")
    cli("extract", docs, *FLAGS)
    monkeypatch.setenv("RAGCTL_KEY", "one")
    cli("index", docs, "--encrypt")
    assert kept(home) == b""
    assert [cli("extract", *FLAGS, "--json").json["read"] for _ in range(2)] == [2, 0]
    assert (bool(kept(home)), b"a.md" in kept(home)) == (True, False)


def test_damage_to_what_is_kept_costs_only_a_reading(cli, home, docs, invoices):
    expected = values(cli("extract", docs, *FLAGS, "--json").json["rows"])
    next((home / "fields").rglob("index.sqlite")).write_bytes(b"x" * 5000)
    assert values(cli("extract", docs, *FLAGS, "--json").json["rows"]) == expected
    assert cli("extract", docs, *FLAGS, "--json").json["read"] == 0
