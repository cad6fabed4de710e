"""The ways to a database: through a real PgBouncer, under TLS, and by the URLs that psql takes."""

import socket
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from ragctl.store.postgres.connection import Server, _tcp_socket
from ragctl.store.postgres.publisher import publishing
from tests.conftest import PUMP
from tests.remote.conftest import sql

LOCKS = """SELECT count(*) FROM pg_locks JOIN pg_database ON oid = database
    WHERE locktype = 'advisory' AND datname = current_database()"""


def certificate(pooled):
    return Path(parse_qs(urlsplit(pooled).query)["sslrootcert"][0])


def with_query(url, query):
    return urlsplit(url)._replace(query=query).geturl()


def test_every_command_works_again_behind_a_pooler(pooled, pump, cli):
    for _ in range(2):
        assert cli("publish", pooled).code == 0
        for command in (["query", "Halvorsen"], ["status"], ["files"]):
            assert cli(*command, "--index", pooled).code == 0


def test_behind_a_pooler_one_publishes_at_a_time_and_leaves_nothing(pooled, database, pump, cli):
    with publishing(pooled, wait=False) as first:
        first.prepare()
        assert cli("publish", pooled).code == 4
    assert cli("publish", pooled).code == 0
    assert sql(database, LOCKS) == [(0,)]
    left = """SELECT name FROM pg_settings WHERE source = 'session'
        AND name IN ('search_path', 'idle_in_transaction_session_timeout', 'client_connection_check_interval')"""
    assert sql(pooled, left) == []


def test_an_encrypted_index_asks_its_own_link_whether_it_is_private(
    pooled, database, put, docs, cli, monkeypatch
):
    monkeypatch.setenv("RAGCTL_KEY", "secret")
    put("pump.md", PUMP)
    cli("index", docs, "--encrypt")
    assert cli("publish", f"{pooled}&sslmode=disable", "--json").json["error"]["code"] == "tls_required"
    assert sql(database, "SELECT to_regclass('ragctl.meta')") == [(None,)]
    assert cli("publish", f"{pooled}&sslmode=verify-full").code == 0
    by_socket = (
        f"{pooled.replace('127.0.0.1', str(certificate(pooled).parent).replace('/', '%2F'))}&sslmode=disable"
    )
    assert cli("publish", by_socket).code == 0


@pytest.mark.parametrize(
    "query",
    [
        "channel_binding=prefer&gssencmode=disable",
        "keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=9000",
        "application_name=cron&fallback_application_name=x&client_encoding=LATIN1&sslsni=1&load_balance_hosts=random",
    ],
)
def test_what_psql_takes_is_taken(query, database, pump, cli):
    assert cli("publish", with_query(database, query)).code == 0
    assert cli("query", "Halvorsen", "--index", with_query(database, query)).code == 0


def test_keepalives_reach_the_socket(database):
    with Server(with_query(database, "keepalives_count=3"), patience=None).connection() as db:
        link = _tcp_socket(db._driver)
        assert link.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert link.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT) == 3


@pytest.mark.parametrize("query", ["sslrootcert=system", "sslmode=require&channel_binding=require"])
def test_the_systems_certificates_are_checked(query, pooled, pump, cli, monkeypatch):
    url = with_query(pooled, query)
    assert cli("publish", url, "--json").json["error"]["code"] == "untrusted_certificate"
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate(pooled)))
    assert cli("publish", url).code == 0


@pytest.mark.parametrize(
    "query", ["gssencmode=require", "require_auth=md5", "sslrootcert=system&sslmode=require"]
)
def test_a_protection_that_was_asked_for_is_never_dropped(query, database, cli):
    error = cli("status", "--json", "--index", with_query(database, query)).json["error"]
    assert error["code"] == "bad_url"
    assert query.partition("&")[0] in error["message"].partition("cannot be used")[2]
