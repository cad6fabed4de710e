import asyncio
import os
import secrets
import time
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import asyncpg
import pytest

from experiments.proxy import delaying
from ragctl import Ragctl
from tests.server.conftest import serve  # noqa: F401

SERVER = os.environ.get("RAGCTL_TEST_POSTGRES")  # a superuser's URL
POOLER = os.environ.get("RAGCTL_TEST_PGBOUNCER")  # the same through PgBouncer, with its sslrootcert


def sql(url, statement):
    async def run():
        connection = await asyncpg.connect(url)
        try:
            return [tuple(row) for row in await connection.fetch(statement)]
        finally:
            await connection.close()

    return asyncio.run(run())


def assert_terms_are_counted(url):
    counted = sql(url, "SELECT word, ndoc FROM ts_stat('SELECT terms FROM ragctl.keywords')")
    assert dict(sql(url, "SELECT lexeme, chunks FROM ragctl.terms")) == dict(counted)
    assert sql(url, "SELECT (state::json ->> 3)::bigint FROM ragctl.meta") == sql(
        url, "SELECT coalesce(sum(tokens), 0) FROM ragctl.keywords"
    )


def wait_for_a_blocked_statement(url):
    blocked = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'"
    deadline = time.monotonic() + 60
    while not sql(url, blocked):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def as_user(url, login):
    parts = urlsplit(url)
    return parts._replace(netloc=f"{login}@{parts.hostname}:{parts.port}").geturl()


@contextmanager
def link_to(url):
    """The same URL through a proxy, and what cuts it."""
    parts = urlsplit(url)
    with ExitStack() as stack:
        proxy = stack.enter_context(delaying((parts.hostname, parts.port)))
        yield url.replace(f":{parts.port}", f":{proxy.port}"), stack.close


@pytest.fixture
def new_database():
    if not SERVER:
        pytest.skip("RAGCTL_TEST_POSTGRES names no server; `.ci/postgres start DIR` starts one")
    names = []

    def new_database(options=""):
        names.append(f"ragctl_test_{secrets.token_hex(6)}")
        sql(SERVER, f"CREATE DATABASE {names[-1]} {options}")
        return urlsplit(SERVER)._replace(path=names[-1]).geturl()

    yield new_database
    for name in names:
        sql(SERVER, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def database(new_database):
    return new_database()


@pytest.fixture
def pooled(database):
    """The same database behind PgBouncer in transaction mode. The URL has a query."""
    if not POOLER:
        pytest.skip("RAGCTL_TEST_PGBOUNCER names no pooler; `.ci/pgbouncer start DIR` starts one")
    return urlsplit(POOLER)._replace(path=urlsplit(database).path).geturl()


@pytest.fixture
def role(database):
    """One that may log in with the password "s3cret/word", and nothing more."""
    name = f"ragctl_test_{secrets.token_hex(6)}"
    sql(database, f"CREATE ROLE {name} LOGIN PASSWORD 's3cret/word'")
    yield name
    sql(database, f"DROP OWNED BY {name} CASCADE")
    sql(database, f"DROP ROLE {name}")


@pytest.fixture(params=["postgres", "http"])
def share(request, home):
    """Offers the default index as it now is, and gives its URL."""
    if request.param == "http":
        start = request.getfixturevalue("serve")
        return lambda: str(start().base_url)
    url = request.getfixturevalue("database")

    def publish():
        with Ragctl() as rag:
            rag.publish(url)
        return url

    return publish
