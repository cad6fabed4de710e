"""Listing what is indexed, reading around a citation, and handing out an original, all by opaque ids."""

import os
import sys
from datetime import date

import pytest

from ragctl import InputError, Ragctl, RefusedError, SummarizeRequest, drain
from tests import documents
from tests.conftest import PUMP

QUESTION = "At what pressure does the Aquila pump run?"


def refusal(work, *arguments, **options):
    with pytest.raises((InputError, RefusedError)) as raised:
        work(*arguments, **options)
    return raised.value


def ids(rag):
    return {os.path.basename(file.path): file.id for file in rag.files().files}


def test_files_lists_what_has_text(cli, rag, put, docs):
    old, new = put("2024-03-01.md", PUMP), put("sub/2026-05-12.txt", "The seal is green.")
    put("noise.bin", bytes(range(256)))
    assert cli("files").code == 5
    rag.index(docs, keyword_only=True)
    assert cli("files").out == f"2024-03-01  3  {old}\n2026-05-12  1  {new}\n"
    assert [file["path"] for file in cli("files", "--path", "*.txt", "--json").json["files"]] == [str(new)]
    assert [file.path for file in rag.files(until=date(2025, 1, 1)).files] == [str(old)]
    assert cli("files", "--since", "2027").code == 1


def test_a_citation_opens_in_its_context(pump, put, docs, script, rag):
    put("a.md", "Before.")
    put("z.md", "After.")
    rag.index(docs, keyword_only=True)
    (citation,) = rag.ask(QUESTION, extractive=True).citations
    passage = rag.passage(citation.id, collection=citation.collection, around=1)
    cited, following = passage.entries
    assert (passage.path, passage.file_id, passage.collection) == (str(pump), ids(rag)["pump.md"], "default")
    assert cited.text[slice(*cited.highlight)] == citation.quote
    assert (following.heading, following.highlight) == ("Priming", None)
    assert [kind for kind, _, _ in following.blocks] == ["heading", "prose", "list"]
    further = rag.passage(following.id, around=20).entries
    assert [entry.heading for entry in further] == ["Pressure", "Priming", "Storage"]


def test_an_id_never_comes_to_mean_other_text(pump, put, docs, rag):
    (hit,) = rag.query("frost", mode="keyword").hits
    put("pump.md", PUMP + "\nMore.")
    assert rag.passage(hit.id).stale
    rag.index(docs, keyword_only=True)
    assert refusal(rag.passage, hit.id).code == "passage_gone"
    assert rag.original(hit.file_id).path == str(pump)
    current = rag.query("frost", mode="keyword").hits[0].id
    assert refusal(rag.passage, current.replace(hit.file_id, "0" * 20)).code == "passage_gone"
    for bad in ("", str(pump), f"{hit.file_id}-{'9' * 30}-0-0"):
        assert refusal(rag.passage, bad).code == refusal(rag.original, bad).code == "bad_id"


def test_a_passage_is_redacted_cells_and_all(home, put, docs):
    (home / "config.toml").write_text("redact = ['PIN-\\d+']")
    put("doors.csv", "Door,Code\nFront,PIN-1234\nBack,none\n")
    with Ragctl() as rag:
        rag.index(docs, keyword_only=True)
        passage = rag.passage(rag.query("back", mode="keyword").hits[0].id)
    assert passage.entries[0].cells == (("Door", "Front"), ("Code", "[redacted]"))
    assert "1234" not in repr([(entry.text, entry.cells) for entry in passage.entries])


def test_only_an_indexed_file_is_handed_out(rag, put, docs):
    kept, gone, forgotten = (put(name, f"The {name} pump.") for name in ("kept", "gone", "forgotten"))
    rag.index(docs, keyword_only=True)
    known = ids(rag)
    forgotten.unlink()
    rag.index(docs, keyword_only=True)
    gone.unlink()
    kept.write_text("It has changed.")
    assert rag.original(known["kept"]).stale
    assert refusal(rag.original, known["gone"]).code == "file_gone"
    assert refusal(rag.original, known["forgotten"]).code == "not_indexed"


@pytest.mark.skipif(sys.platform == "win32", reason="a symlink takes privileges")
def test_a_file_that_became_a_link_is_withheld(rag, put, docs, tmp_path):
    path = put("a.txt", "The pump.")
    rag.index(docs, keyword_only=True)
    (tmp_path / "private").write_text("Not for the index.")
    path.unlink()
    path.symlink_to(tmp_path / "private")
    assert refusal(rag.original, ids(rag)["a.txt"]).code == "file_withheld"


def test_a_file_is_withheld_unless_redact_has_cleared_all_of_it(home, put, docs):
    (home / "config.toml").write_text("redact = ['PIN\\s+\\d+']")
    put("clean.pdf", documents.pdf(["The door is green."]))
    put("secret.pdf", documents.pdf(["The door opens with PIN", "1234 and no other."]))
    put("comment.html", "<p>The door is red.</p><!-- PIN 1234 -->".encode("utf-16"))
    put("partly.zip", documents.archive({"a.txt": "A door.", "b.pdf": documents.pdf(["x"], locked=True)}))
    changed = put("changed.txt", "The door is blue.")
    with Ragctl() as rag:
        rag.index(docs, keyword_only=True)
        changed.write_text("The door is blue and white.")
        known = ids(rag)
        assert not rag.original(known.pop("clean.pdf")).stale
        reasons = {
            name: refusal(rag.original, id_).message.split(": ")[1][:16] for name, id_ in known.items()
        }
    assert reasons == {
        "secret.pdf": "`redact` hides s",
        "comment.html": "`redact` hides s",
        "partly.zip": "not all of it co",
        "changed.txt": "it has changed s",
    }


def test_summarize_reads_a_path_as_it_is_and_an_id_as_it_was_indexed(cli, rag, put, docs, monkeypatch):
    path = put("pump.md", PUMP)
    rag.index(docs)
    monkeypatch.chdir(docs)
    result = cli("summarize", "pump.md", "--words", 30, "--json").json
    assert 0 < len(result["answer"].split()) <= 30
    assert {citation["path"] for citation in result["citations"]} == {str(path)}
    path.write_text("The zebra is striped.")
    by_id = drain(rag.stream(SummarizeRequest(words=30, file_ids=(ids(rag)["pump.md"],))))
    assert (by_id.answer, by_id.citations[0].stale) == (result["answer"], True)
    assert "zebra" in rag.summarize(path).answer
    assert [cli("summarize", *bad).code for bad in ([], ["nothing.md"], [path, "--words", 0])] == [2, 2, 2]
