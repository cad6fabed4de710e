"""`ragctl publish`, and who may read what it wrote."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from ragctl import Progress, PublishRequest, Ragctl, RefusedError
from ragctl.ingest import publish
from ragctl.store.postgres.publisher import publishing
from ragctl.store.postgres.reader import PostgresIndex
from ragctl.store.scope import Scope
from ragctl.text.guard import Guard
from tests.conftest import PUMP
from tests.remote.conftest import as_user, assert_terms_are_counted, sql, wait_for_a_blocked_statement

# Dies as `kill -9` would, before its Nth statement.
DYING = """
import os, sys
from ragctl import Ragctl
from ragctl.ingest import publish
from ragctl.store.postgres import connection
publish.CHUNKS_A_COMMIT, left, run = 4, int(sys.argv[2]), connection._run
def counted(call):
    global left
    left -= 1
    if left == 0:
        os._exit(9)
    return run(call)
connection._run = counted
Ragctl().publish(sys.argv[1])
"""


def sections(word, count):
    return "".join(f"# Part {n}\n\nThe {word} number {n}.\n\n" for n in range(count))


def texts(url):
    with Ragctl(url) as rag:
        by_keyword, by_vector = (rag.query("the", mode=mode, k=1000).hits for mode in ("keyword", "vector"))
    assert {hit.text for hit in by_keyword} == {hit.text for hit in by_vector}
    return {hit.text for hit in by_vector}


def counts(result):
    return result.added, result.updated, result.removed, result.unchanged, result.sent


def test_only_what_changed_is_sent(database, put, docs, rag):
    put("a.md", sections("valve", 3)), put("b.md", sections("seal", 2)), put("c.md", sections("fan", 1))
    rag.index(docs)
    assert counts(rag.publish(database)) == (3, 0, 0, 0, 6)
    assert counts(rag.publish(database)) == (0, 0, 0, 3, 0)
    put("b.md", sections("gasket", 4)), (docs / "c.md").unlink(), put("d.md", sections("belt", 1))
    rag.index(docs)
    assert counts(rag.publish(database)) == (1, 1, 1, 1, 5)
    assert texts(database) == texts(None)
    assert [sql(database, f"SELECT count(*) FROM ragctl.{t}") for t in ("chunks", "vectors")] == [[(8,)]] * 2
    assert_terms_are_counted(database)


def test_vectors_follow_a_keyword_only_publish(database, put, docs, cli):
    put("pump.md", PUMP)
    cli("index", docs, "--keyword-only")
    assert "3 chunks had no vector yet" in cli("publish", database).err
    assert "Ingrid" in cli("query", "Halvorsen", "--index", database).out
    cli("index", docs)
    cli("publish", database)
    assert len(cli("query", "pump", "--mode", "vector", "--json", "--index", database).json["hits"]) == 3


def test_readers_see_the_old_state_until_they_see_the_new(database, put, docs, rag, monkeypatch):
    monkeypatch.setattr(publish, "CHUNKS_A_COMMIT", 2)
    path = put("a.md", sections("valve", 3))
    rag.index(docs), rag.publish(database)
    old = texts(database)
    put("a.md", sections("gasket", 5))
    rag.index(docs)
    with PostgresIndex(database, Guard((), ())).snapshot() as early:
        meanwhile = []
        rag.publish(database, on_event=lambda event: meanwhile.append(texts(database)))
        assert meanwhile == [old] * 4
        assert {passage.chunk.text for passage in early.passages_of(str(path))} == old
    assert texts(database) == texts(None) != old


@pytest.mark.parametrize("route", ["database", "pooled"])
def test_a_publish_killed_at_any_point_shows_one_state_and_resumes(route, request, put, docs, rag):
    direct, database = map(request.getfixturevalue, ("database", route))
    put("a.md", sections("valve", 9))
    rag.index(docs), rag.publish(database)
    resent = set()
    for statement in range(20, 120, 5):
        old = texts(database)
        put("a.md", sections(f"seal{statement}", 9))
        rag.index(docs)
        code = subprocess.run([sys.executable, "-c", DYING, database, str(statement)], timeout=120).returncode
        assert code in (0, 9)
        assert texts(database) in (old, texts(None))
        resent.add(rag.publish(database).sent)
        assert texts(database) == texts(None)
        assert sql(direct, "SELECT count(*) FROM ragctl.chunks") == [(9,)]
        assert_terms_are_counted(direct)
        if code == 0:
            break
    assert resent == {9, 5, 1, 0}


def test_until_the_first_publish_ends_there_is_no_index(database, pump, rag, cli):
    assert cli("status", "--json", "--index", database).json["error"]["code"] == "no_index"
    stream = rag.stream(PublishRequest(database))
    assert isinstance(next(stream), Progress)
    assert cli("status", "--json", "--index", database).json["error"]["code"] == "no_index"
    stream.close()


def test_a_second_publisher_exits_busy(database, pump, cli):
    with publishing(database, wait=False):
        assert cli("publish", database).code == 4
    assert cli("publish", database, "--wait", "--quiet") == (0, "", "")


def test_the_wrong_index_does_not_wipe_the_published_one(database, pump, cli, tmp_path):
    cli("publish", database)
    (tmp_path / "empty").mkdir()
    cli("index", tmp_path / "empty", "--collection", "other")
    assert cli("publish", database, "--collection", "other", "--json").json["error"]["code"] == "mass_delete"
    assert len(texts(database)) == 3
    assert cli("publish", database, "--collection", "other", "--allow-mass-delete").code == 0
    assert cli("query", "pump", "--index", database).code == 1


@pytest.mark.parametrize("published", [1, 15])
def test_a_small_index_is_guarded_too(published, database, put, docs, cli, tmp_path):
    for number in range(published):
        put(f"{number}.md", f"The valve number {number}.")
    cli("index", docs), cli("publish", database)
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "menu.md").write_text("The soup of the day.")
    cli("index", tmp_path / "other", "--collection", "other")
    refused = cli("publish", database, "--collection", "other", "--json")
    assert (refused.code, refused.json["error"]["code"]) == (5, "mass_delete")
    assert len(texts(database)) == published


def test_pgvector_may_be_outside_the_search_path(database, pump, cli):
    sql(database, 'CREATE SCHEMA "Add-ons"')
    sql(database, 'CREATE EXTENSION vector SCHEMA "Add-ons"')
    assert cli("publish", database).code == 0
    assert len(texts(database)) == 3


def test_another_embedder_is_refused_until_it_is_published(database, pump, cli, home):
    cli("publish", database)
    (home / "config.toml").write_text('embedder = "other-embedder"\n')
    assert cli("query", "pump", "--json", "--index", database).json["error"]["code"] == "model_mismatch"
    cli("index", "--rebuild"), cli("publish", database)
    assert len(texts(database)) == 3


def test_an_encrypted_index_does_not_travel_in_the_clear(database, put, docs, cli, monkeypatch):
    monkeypatch.setenv("RAGCTL_KEY", "secret")
    put("pump.md", PUMP)
    cli("index", docs, "--encrypt")
    assert cli("publish", database, "--json").json["error"]["code"] == "tls_required"
    assert sql(database, "SELECT to_regclass('ragctl.meta')") == [(None,)]


def test_a_reader_needs_select_and_no_more(database, role, pump, cli):
    cli("publish", database)
    url = as_user(database, f"{role}:s3cret%2Fword")
    assert "needs SELECT" in cli("query", "pump", "--index", url).err
    sql(database, f"GRANT SELECT ON ALL TABLES IN SCHEMA ragctl TO {role}")
    assert len(texts(url)) == 3
    shown = [cli(command, "--json", "--index", url) for command in ("status", "files", "doctor")]
    assert [outcome.code for outcome in shown] == [0, 0, 0]
    refused = cli("publish", url)
    assert refused.code == 5
    assert "s3cret" not in str([*shown, refused])


def test_a_publisher_need_only_own_its_schema(database, role, pump, cli):
    url = as_user(database, f"{role}:s3cret%2Fword")
    assert cli("publish", url, "--json").json["error"]["code"] == "no_pgvector"
    sql(database, "CREATE EXTENSION vector")
    sql(database, f"GRANT CREATE ON DATABASE {urlsplit(database).path[1:]} TO {role}")
    assert cli("publish", url).code == 0


def test_passwords_come_from_where_libpq_has_them(database, role, pump, cli, tmp_path, monkeypatch):
    cli("publish", database)
    sql(database, f"GRANT SELECT ON ALL TABLES IN SCHEMA ragctl TO {role}")
    status = ("status", "--json", "--index", as_user(database, role))
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "pgpass"))
    monkeypatch.delenv("PGPASSWORD", raising=False)
    assert cli(*status).json["error"]["code"] == "login_refused"
    monkeypatch.setenv("PGPASSWORD", "s3cret/word")
    assert cli(*status).code == 0
    monkeypatch.delenv("PGPASSWORD")
    (tmp_path / "pgpass").write_text(f"*:*:*:{role}:s3cret/word\n")
    (tmp_path / "pgpass").chmod(0o600)
    assert cli(*status).code == 0


def test_a_reader_that_stays_up_outlives_a_restart(database, pump, rag):
    rag.publish(database)
    with Ragctl(database) as reader:
        assert reader.query("Halvorsen").hits
        others = "datname = current_database() AND pid != pg_backend_pid()"
        assert sql(database, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        assert reader.query("Halvorsen").hits


def test_a_database_that_cannot_serve_is_named(database, new_database, pump, rag, cli):
    assert "LATIN1" in cli("publish", new_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")).err
    assert "Create that database" in cli("publish", f"{database}_none").err
    rag.publish(database)
    sql(database, "UPDATE ragctl.meta SET format = 99")
    assert cli("status", "--json", "--index", database).json["error"]["code"] == "newer_format"
    with pytest.raises(RefusedError, match="newer ragctl"):
        rag.publish(database)


def turn_back(database, format_):
    for statement in (
        "DROP TABLE ragctl.terms",
        "DROP INDEX ragctl.keywords_by_document, ragctl.keywords_by_date, ragctl.vectors_by_date",
        "ALTER TABLE ragctl.files DROP record",
        "ALTER TABLE ragctl.documents ADD tokens bigint NOT NULL DEFAULT 0",
        *["DROP INDEX ragctl.first_rows"] * (format_ == 1),
        *["ALTER TABLE ragctl.chunks DROP types, DROP role, DROP inherited"] * (format_ == 1),
        f"UPDATE ragctl.meta SET format = {format_}, state = (state::jsonb - 4)::text",
    ):
        sql(database, statement)


@pytest.mark.parametrize("format_", [1, 2])
def test_an_older_format_is_read_as_it_is_and_migrated_by_a_publish(
    format_, database, role, put, docs, rag, script
):
    script.score = lambda query, passages: [5.0] * len(passages)
    put("spend.csv", "Item,Amount\nRent,1200\nPost,70.50\nTea,5\nAmount due,1275.50\n"), put("pump.md", PUMP)
    rag.index(docs)
    rag.publish(database)
    reader = as_user(database, f"{role}:s3cret%2Fword")

    def read(url):
        with Ragctl(url) as published:
            hits = published.query("rent pump valve", mode="keyword", rerank=False).hits
            total = published.ask("What is the total amount?", effort="quick").table.rows
        return total, {hit.text: pytest.approx(hit.score, abs=1e-3) for hit in hits}

    as_published = read(database)
    turn_back(database, format_)
    sql(database, f"GRANT SELECT ON ALL TABLES IN SCHEMA ragctl TO {role}")
    assert read(reader) == as_published
    assert as_published[0] == [[1275.5]]

    put("spend.csv", "Item,Amount\nRent,1200\nTea,5\n")
    rag.index(docs)
    assert rag.publish(database).sent == 2
    assert (read(reader)[0], sql(database, "SELECT format FROM ragctl.meta")) == ([[1205]], [(3,)])
    assert_terms_are_counted(database)


def test_a_migration_lets_a_reader_finish(database, pump, rag):
    rag.publish(database)
    turn_back(database, 1)
    with ThreadPoolExecutor() as pool:
        with PostgresIndex(database, Guard()).snapshot(Scope(patterns=("*.md",))) as snapshot:
            migration = pool.submit(rag.publish, database)
            wait_for_a_blocked_statement(database)
            assert len(snapshot.listed_files()) == 1
        migration.result()
    assert sql(database, "SELECT format FROM ragctl.meta") == [(3,)]
