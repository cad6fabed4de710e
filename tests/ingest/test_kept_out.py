"""Nothing gets in that was kept out: by a filter, as a secret or a leftover, or behind a link."""

import gzip
import json
import os
import sqlite3
from contextlib import closing
from email.message import EmailMessage

import pytest

from ragctl import RagctlError
from tests.documents import archive

needs_links = pytest.mark.skipif(os.name == "nt", reason="a symlink takes privileges")

BODY = "quokka/" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2
KEY = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{BODY}\n-----END OPENSSH PRIVATE KEY-----\n"
CERTIFICATE = f"-----BEGIN CERTIFICATE-----\n{'A' * 64 * 80}\n-----END CERTIFICATE-----\n"
SECRETS = {
    **dict.fromkeys(("id_ed25519", "server.key", "PROD.ENV", "credentials.json", "secrets.yaml"), "quokka"),
    "deploy": KEY,
    "deploy.md": KEY,
    "wide.txt": KEY.encode("utf-16"),
    "chain.pem": CERTIFICATE + KEY,
    "account.json": json.dumps({"private_key": KEY}),
    "prod.env.gz": gzip.compress(b"quokka"),
    "keys.zip": archive({"id_rsa": "quokka"}),
}
LEFTOVERS = dict.fromkeys(("a.txt~", "#a.txt#", "a.txt.bak"), "numbat")


@pytest.fixture
def index(cli):
    def index(*arguments):
        outcome = cli("index", *arguments, "--keyword-only", "--json")
        assert outcome.code == 0, outcome
        return outcome.json

    return index


@pytest.fixture
def holding(rag):
    """The names of the files in which a word is found."""

    def holding(word):
        hits = rag.query(word, mode="keyword", k=100).hits
        return {os.path.basename(path) for hit in hits for path in (hit.path, *hit.copies)}

    return holding


@pytest.fixture
def as_0_2_left_it(index_folder):
    """It had no choice of links or secrets, and older readers."""

    def age():
        with closing(sqlite3.connect(index_folder / "index.sqlite")) as db, db:
            db.execute("DELETE FROM meta WHERE key = 'permissions'")
            db.execute("UPDATE files SET extractor = 2")

    return age


def skipped(result):
    return {os.path.basename(problem["path"]): problem["reason"] for problem in result["skipped"]}


def withheld(rag, name):
    (file,) = (file for file in rag.files().files if file.path.endswith(name))
    try:
        rag.original(file.id)
    except RagctlError as error:
        return error.code == "file_withheld"
    return False


def test_filters_add_up_until_they_are_cleared(index, holding, cli, rag, put, docs):
    for name in ("hr/pay.txt", "drafts/plan.txt", "a.txt", "b.md", "c.rst"):
        put(name, "quokka")
    index(docs, "--exclude", "hr/", "--include", "*.txt")
    index(docs, "--exclude", "drafts/")
    rag.index(include=["*.md"], exclude=[], keyword_only=True)
    assert holding("quokka") == {"a.txt", "b.md"}
    assert "--include *.txt --include *.md --exclude hr/ --exclude drafts/" in cli("status").out
    index("--include", "")
    assert holding("quokka") == {"a.txt", "b.md", "c.rst"}
    index("--clear-filters", "--exclude", "*.rst")
    assert holding("quokka") == {"a.txt", "b.md", "pay.txt", "plan.txt"}
    assert rag.index(clear_filters=True, keyword_only=True).added == 1


def test_a_pattern_that_is_given_again_has_the_last_word(index, holding, put, docs):
    put("a.log", "quokka")
    index(docs, "--exclude", "*.log", "--exclude", "!a.log")
    assert holding("quokka") == {"a.log"}
    index("--exclude", "*.log")
    assert holding("quokka") == set()


@pytest.mark.parametrize(
    "pattern", ["hr/", "team/hr/", "/team/hr/pay.txt", "*/hr", "**/team/hr/*.txt", "team/**/pay.*"]
)
def test_naming_a_folder_inside_a_root_keeps_out_what_the_root_did(pattern, index, holding, put, docs):
    put("team/hr/pay.txt", "quokka"), put("team/a.txt", "quokka")
    index(docs, "--exclude", pattern)
    index(docs / "team")
    assert holding("quokka") == {"a.txt"}


def test_secrets_and_leftovers_are_listed_and_only_secrets_can_be_let_in(index, holding, cli, rag, put, docs):
    for name, content in (SECRETS | LEFTOVERS).items():
        put(name, content)
    reasons = skipped(index(docs))
    assert {name for name, reason in reasons.items() if "--include-secrets" in reason} == SECRETS.keys()
    assert {name for name, reason in reasons.items() if "leftover" in reason} == LEFTOVERS.keys()
    assert holding("quokka numbat") == set()
    assert "--include-secrets" in cli("status", docs / "server.key").out

    rag.index(include_secrets=True, keyword_only=True)
    assert (index()["unchanged"], holding("quokka numbat")) == (len(SECRETS), SECRETS.keys())
    assert "--include-secrets" in cli("status").out
    assert (index("--no-include-secrets")["removed"], holding("quokka")) == (len(SECRETS), set())


def test_a_shell_that_names_every_file_lets_none_of_them_in(index, holding, put):
    index(*(put(name, content) for name, content in (SECRETS | LEFTOVERS).items()))
    assert holding("quokka numbat") == set()


def test_documents_about_secrets_are_read(index, put, docs):
    for name in ("credentials.md", "id_rsa.pub", "environment.txt", "keys.csv", "old.bak"):
        put(name, "Rotate them yearly.")
    put("tls.txt", "A key starts with -----BEGIN PRIVATE KEY----- and must not be shared.")
    put("public.pem", CERTIFICATE)
    assert index(docs)["skipped"] == []


def test_members_and_attachments_are_kept_out_too(index, holding, rag, put, docs):
    inner = archive({"server.key": "quokka", "deploy": KEY, "b.txt": "walrus"})
    put("a.zip", archive(LEFTOVERS | {"x~": "", "y~": "", "inner.zip": inner}))
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "a@example.org", "walrus"
    mail.add_attachment(b"quokka", "application", "octet-stream", filename="prod.env")
    put("a.eml", bytes(mail))
    reasons = skipped(index(docs))
    assert ("(server.key)" in reasons["a.zip"], "(prod.env)" in reasons["a.eml"]) == (True, True)
    assert (holding("walrus"), holding("quokka numbat")) == ({"a.zip", "a.eml"}, set())
    assert withheld(rag, "a.zip")
    index("--include-secrets")
    assert (holding("quokka"), withheld(rag, "a.zip")) == ({"a.zip", "a.eml"}, False)


def test_a_copy_in_a_root_that_lets_secrets_in_does_not_vouch_for_another(index, holding, put, docs):
    put("open/a.txt", KEY), put("closed/b.txt", KEY)
    index(docs / "open", "--include-secrets")
    index(docs / "closed")
    assert holding("quokka") == {"a.txt"}


def test_secrets_leave_an_index_that_already_has_them(index, holding, rag, put, docs, as_0_2_left_it):
    for name, content in SECRETS.items():
        put(name, content)
    put("mixed.zip", archive({"id_rsa": "quokka", "b.txt": "walrus"}))
    index(docs, "--include-secrets")
    as_0_2_left_it()
    assert withheld(rag, "server.key")
    assert skipped(index()).keys() == {*SECRETS, "mixed.zip"}
    assert (holding("quokka"), holding("walrus")) == (set(), {"mixed.zip"})


@pytest.fixture
def linked(put, docs, tmp_path):
    """A root with a link to a folder outside it, and one to a file."""
    outside = tmp_path / "outside"
    outside.mkdir()
    for path in (put("a.txt", ""), outside / "b.txt", outside / "c.txt", tmp_path / "d.txt"):
        path.write_text("quokka")
    (docs / "folder").symlink_to(outside)
    (docs / "d.txt").symlink_to(tmp_path / "d.txt")
    return outside


@needs_links
def test_links_that_leave_the_root_are_listed_until_they_are_followed(linked, index, holding, cli, rag, docs):
    assert {name for name, why in skipped(index(docs)).items() if "--follow-links" in why} == {
        "folder",
        "d.txt",
    }
    assert holding("quokka") == {"a.txt"}
    assert "--follow-links" in cli("status", docs / "folder" / "b.txt").out
    rag.index(follow_links=True, keyword_only=True)
    assert (index()["unchanged"], withheld(rag, "b.txt")) == (4, False)
    assert cli("status", "--json").json["roots"][0]["follow_links"]
    assert index("--no-follow-links")["removed"] == 3


@needs_links
def test_a_followed_link_does_not_disguise_a_secret(index, put, docs, tmp_path):
    (tmp_path / "credentials").write_text("quokka")
    (docs / "notes.txt").symlink_to(tmp_path / "credentials")
    assert "--include-secrets" in skipped(index(docs, "--follow-links"))["notes.txt"]


@needs_links
def test_a_file_that_is_replaced_by_a_link_is_neither_served_nor_read(
    index, holding, rag, put, docs, tmp_path
):
    path = put("a.txt", "walrus")
    index(docs)
    path.symlink_to(path.rename(tmp_path / "private.txt"))
    assert withheld(rag, "a.txt")
    path.write_text("quokka")
    assert (index()["removed"], holding("quokka walrus")) == (1, set())


@needs_links
@pytest.mark.parametrize(
    ("choice", "found"),
    [("--follow-links", {"a.txt", "b.txt", "d.txt", "new.txt"}), ("--no-follow-links", {"a.txt"})],
)
def test_an_upgrade_keeps_what_came_through_links_until_the_user_chooses(
    choice, found, linked, index, holding, cli, rag, docs, as_0_2_left_it
):
    index(docs, "--follow-links")
    as_0_2_left_it()
    (linked / "new.txt").write_text("quokka")
    (linked / "c.txt").unlink()
    for _ in range(2):
        outcome = cli("index", "--keyword-only", "--quiet")
        assert (outcome.code, "2 indexed file(s) lie behind links" in outcome.err) == (0, True)
    assert (holding("quokka"), withheld(rag, "b.txt")) == ({"a.txt", "b.txt", "d.txt"}, True)
    assert (cli("index", choice, "--keyword-only", "--quiet").err, holding("quokka")) == ("", found)
