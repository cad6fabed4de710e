"""The routes behind the page: what they give, and what they keep back."""

import os
import re
import time

import pytest

from ragctl.contract.handles import file_id
from ragctl.server import passes
from ragctl.server.page import STATIC
from tests.server.conftest import QUESTION

BEARER = {"authorization": "Bearer s3cret"}


def failure(response):
    return response.status_code, response.json()["error"]["code"]


@pytest.fixture
def two_collections(pump, put, cli):
    """`default` and `staff`. Returns a hit in the second."""
    cli("index", put("pay.md", "The bonus is paid in May."), "--keyword-only", "--collection", "staff")
    return cli("query", "bonus", "--collection", "staff", "--mode", "keyword", "--json").json["hits"][0]


def test_only_the_pages_own_files_need_no_token(pump, serve):
    web = serve(token="s3cret")
    files = [f"/static/{path.relative_to(STATIC).as_posix()}" for path in STATIC.rglob("*.*")]
    for path in ["/", *files]:
        response = web.get(path)
        assert response.status_code == 200
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert not re.search(r"https?://(?!www\.w3\.org/2000/svg)", response.text)
    for path in ("/collections", "/files", "/passages/1", f"/originals/{file_id(str(pump))}", "/static"):
        assert web.get(path).status_code == 401
    assert web.post("/originals/pass").status_code == 401
    assert web.get("/static/%2e%2e/page.py").status_code == 404
    assert web.get("/", headers={"host": "other.test"}).status_code == 403


def test_a_pass_opens_originals_alone_and_for_a_time(pump, serve, monkeypatch):
    web, keyless = serve(token="s3cret"), f"/originals/{file_id(str(pump))}"
    headers = web.post("/originals/pass", headers=BEARER).headers
    given, original = headers["set-cookie"], f"{keyless}?key={headers['ragctl-link-key']}"
    assert ("HttpOnly" in given, "SameSite=strict" in given, "s3cret" in given) == (True, True, False)
    cookie = given.partition(";")[0]

    def status(path, method="GET", cookie=cookie):
        return web.request(method, path, headers={"cookie": cookie}).status_code

    assert status(original) == 200
    assert status(keyless) == status(f"{keyless}?key=é") == 401  # as from a server on another port
    assert {status("/files"), status("/search", "POST"), status("/originals/pass", "POST")} == {401}
    assert status(original, cookie=cookie.replace("=", "=9")) == 401
    later = time.time() + passes.LIFETIME_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert status(original) == 401


def test_a_streamed_statement_names_its_citations_and_they_can_be_read(web, pump, script):
    *chunks, last = web.chat(QUESTION, stream=True)
    assert (chunks[1].statement["text"], chunks[1].statement["citations"]) == (script.says, [1])
    (citation,) = last.citations
    (entry,) = web.get(f"/passages/{citation['id']}", params={"around": 0}).json()["entries"]
    assert entry["text"][slice(*entry["highlight"])] == citation["quote"]
    original = web.get(f"/originals/{citation['file_id']}")
    assert (original.content, original.headers["cache-control"]) == (pump.read_bytes(), "no-store")
    assert [file["id"] for file in web.get("/files").json()["files"]] == [citation["file_id"]]


def test_only_indexed_files_are_sent_and_only_by_id(web, pump, put, docs, cli):
    skipped = put("drawing.svg", "<svg><text>gasket</text></svg>")
    cli("index", docs, "--keyword-only")
    for unindexed in (skipped, put("later.md", "Not indexed.")):
        assert failure(web.get(f"/originals/{file_id(str(unindexed))}")) == (404, "not_indexed")
    assert failure(web.get("/originals/pump.md")) == (400, "bad_id")
    assert failure(web.get(f"/originals/{pump.as_posix()}")) == (404, "not_found")
    assert failure(web.get("/passages/1?around=many")) == (400, "bad_option")
    assert failure(web.get("/files?since=May")) == (400, "bad_date")
    pump.unlink()
    assert failure(web.get(f"/originals/{file_id(str(pump))}")) == (410, "file_gone")


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_a_file_that_has_become_a_link_is_not_followed(web, pump, tmp_path):
    (tmp_path / "private.md").write_text("Not indexed.")
    pump.unlink()
    pump.symlink_to(tmp_path / "private.md")
    assert web.get(f"/originals/{file_id(str(pump))}").is_client_error


def test_a_file_that_redact_would_alter_is_withheld(pump, put, docs, cli, home, serve):
    plain = put("plain.md", "Nothing to hide.")
    cli("index", docs, "--keyword-only")
    (home / "config.toml").write_text("redact = ['Ingrid \\w+']")
    web = serve()
    assert failure(web.get(f"/originals/{file_id(str(pump))}")) == (403, "file_withheld")
    assert web.get(f"/originals/{file_id(str(plain))}").status_code == 200
    plain.write_text("Now it names Ingrid Halvorsen.")
    assert failure(web.get(f"/originals/{file_id(str(plain))}")) == (403, "file_withheld")


def test_what_a_browser_cannot_show_is_a_download_under_its_own_name(put, cli, serve):
    path = put("größe; x.csv", "part,size\ngasket,1\n")
    cli("index", path, "--keyword-only")
    headers = serve().get(f"/originals/{file_id(str(path))}").headers
    assert (headers["content-type"], headers["x-content-type-options"]) == (
        "application/octet-stream",
        "nosniff",
    )
    assert headers["content-disposition"] == "attachment; filename*=utf-8''gr%C3%B6%C3%9Fe%3B%20x.csv"


@pytest.mark.parametrize(
    ("name", "encoding", "kind"),
    [("README", "utf-8", "text/plain; charset=utf-8"), ("notes.js", "cp1252", "text/plain; charset=cp1252")],
)
def test_any_text_is_shown_under_the_encoding_that_it_was_read_in(put, cli, serve, name, encoding, kind):
    path = put(name, "Die Größe der Dichtung".encode(encoding))
    cli("index", path, "--keyword-only")
    sent = serve().get(f"/originals/{file_id(str(path))}")
    assert (sent.headers["content-type"], sent.content) == (kind, path.read_bytes())


def test_the_collections_that_were_named_are_served(two_collections, serve):
    web = serve(settings={"collections": ["default", "staff"]})
    assert web.get("/collections").json()["collections"] == [
        {"name": name, "current": True, "files": 1, "problem": None} for name in ("default", "staff")
    ]
    asked = {"query": "bonus", "mode": "keyword"}
    assert web.post("/search", json=asked | {"collection": "default"}).json()["hits"] == []
    assert web.post("/search", json=asked | {"collection": "staff"}).json()["hits"] == [two_collections]


@pytest.mark.parametrize("choice", [{}, {"collections": ["default"]}, {"index": "elsewhere"}])
def test_a_server_offers_no_other_collection(two_collections, serve, tmp_path, monkeypatch, choice):
    monkeypatch.chdir(tmp_path)
    web, hit, staff = serve(settings=choice), two_collections, {"collection": "staff"}
    assert [one["name"] for one in web.get("/collections").json()["collections"]] in (["default"], [None])
    for response in (
        web.post("/search", json={"query": "bonus", **staff}),
        web.post("/v1/chat/completions", json={"messages": [{"role": "user", "content": "Bonus?"}], **staff}),
        web.get("/files", params=staff),
        web.get(f"/passages/{hit['id']}", params=staff),
        web.get(f"/originals/{hit['file_id']}", params=staff),
    ):
        assert failure(response) == (404, "unknown_collection")
