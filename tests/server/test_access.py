"""Who gets answers from `ragctl serve --http`, and from which collections, as it starts by default."""

import os
import re
import socket
import stat
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ragctl.config.tokens import Login, announced, own_login, token_file
from tests.server.conftest import started


@contextmanager
def another_server(host, port):
    """Gives the Authorization header of each request that it gets."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append(self.headers["Authorization"])
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(404)

    with HTTPServer((host, port), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port, seen
        finally:
            server.shutdown()


def test_a_token_is_made_printed_kept_private_and_outlives_a_restart(pump, cli, home):
    with started() as web:
        token = re.search(rf"{web.url}/#token=(\w{{32,}})\n", web.said)[1]
        assert web.get("/files").status_code == 401
        assert web.get("/healthz").status_code == 200
        assert cli("status", "--json", "--index", web.url).json["files"] == 1
    assert token_file(home).read_text() == token
    if os.name != "nt":
        assert [stat.S_IMODE(path.stat().st_mode) for path in (token_file(home), home / "server")] == [
            0o600,
            0o700,
        ]
    with started() as web:
        assert web.get("/files", headers={"authorization": f"Bearer {token}"}).status_code == 200


def test_a_given_token_is_neither_printed_nor_stored(pump, home):
    with started(RAGCTL_TOKEN="s3cret") as web:
        assert web.get("/files", headers={"authorization": "Bearer s3cret"}).status_code == 200
        stored = "".join(
            path.read_text() for path in (home / "server").iterdir() if path.is_file() and path.stat().st_size
        )
        assert "s3cret" not in web.said + stored


def test_no_token_lets_anyone_in_and_says_so(pump):
    with started("--no-token") as web:
        assert (web.get("/files").status_code, "every user" in web.said) == (200, True)


def test_only_the_current_collection_is_served_and_it_is_named(pump, put, cli):
    cli("index", put("pay.md", "The bonus is paid in May."), "--keyword-only", "--collection", "hr")
    with started("--no-token") as web:
        cli("index", put("later.md", "A later bonus."), "--keyword-only", "--collection", "later")
        assert "Collection: default (not hr;" in web.said
        assert [one["name"] for one in web.get("/collections").json()["collections"]] == ["default"]
        for name in ("hr", "later"):
            assert web.post("/search", json={"query": "bonus", "collection": name}).status_code == 404
            assert web.post("/index/listed_files", json={"collection": name}).status_code == 404


def test_the_owner_finds_the_way_in_by_name_too_and_another_home_does_not(
    pump, serve, cli, tmp_path, monkeypatch
):
    url = f"http://localhost:{serve(token='s3cret').base_url.port}"
    assert cli("status", "--json", "--index", url).json["files"] == 1
    monkeypatch.setenv("RAGCTL_HOME", str(tmp_path / "other"))
    assert cli("status", "--json", "--index", url).json["error"]["code"] == "login_refused"


def test_a_server_on_another_port_is_sent_no_token(pump, serve, cli):
    serve(token="s3cret")
    with another_server("127.0.0.1", 0) as (port, seen):
        cli("status", "--index", f"http://127.0.0.1:{port}")
    assert seen == [None]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has 127.0.0.2 by default")
def test_a_server_on_the_same_port_of_another_address_is_sent_no_token(pump, serve, cli, monkeypatch):
    port, resolve = serve(token="s3cret").base_url.port, socket.getaddrinfo

    def to_both(host, *rest):  # as `localhost` often stands for ::1 first, where anyone may listen
        hosts = ["127.0.0.2", "127.0.0.1"] if host == "localhost" else [host]
        return [found for each in hosts for found in resolve(each, *rest)]

    monkeypatch.setattr(socket, "getaddrinfo", to_both)
    with another_server("127.0.0.2", port) as (_, seen):
        assert cli("status", "--json", "--index", f"http://localhost:{port}").json["files"] == 1
        cli("status", "--index", f"http://127.0.0.2:{port}")
    assert seen == [None]


def test_what_takes_a_killed_servers_port_gets_nothing_that_opens_the_next(pump, cli, serve, home):
    with started() as web:
        web.process.kill()
    with another_server("127.0.0.1", web.base_url.port) as (_, seen):
        cli("status", "--index", web.url)
    again = serve(token=token_file(home).read_text())
    assert again.get("/files", headers={"authorization": seen[0]}).status_code == 401


def test_a_server_on_every_address_is_its_owners_on_loopback_while_it_runs(home):
    with announced(home, "https://0.0.0.0:443", "mine"):
        assert own_login(home, "https://127.0.0.1") == Login("mine", "127.0.0.1")
        assert own_login(home, "http://127.0.0.1:443") == own_login(home, "https://192.0.2.1") == Login(None)
    assert own_login(home, "https://127.0.0.1") == Login(None)
