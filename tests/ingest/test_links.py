"""A root that is given through a link, or moves behind one, is indexed once and where the link leads now."""

import os

import pytest

from ragctl import RefusedError

pytestmark = pytest.mark.skipif(os.name == "nt", reason="symlinks need a privilege on Windows")


@pytest.fixture
def hits(rag, docs):
    def hits():
        found = rag.query("valve", mode="keyword", k=50).hits
        return sorted(
            (os.path.relpath(path, docs), hit.stale) for hit in found for path in (hit.path, *hit.copies)
        )

    return hits


@pytest.fixture
def turn(put, docs):
    """Two releases, and the way to point `current` at one."""
    for release in ("r1", "r2"):
        put(f"{release}/a.txt", f"valve {release}")
        put(f"{release}/a.log", "valve log")

    def turn(target):
        (docs / "current").unlink(missing_ok=True)
        (docs / "current").symlink_to(target)

    turn("r1")
    return turn


@pytest.mark.parametrize("again", [[], ["d"], ["moved"], ["d/sub/b.txt"]])
def test_a_root_that_moved_behind_a_link_is_indexed_once_and_not_embedded_again(again, put, docs, rag, hits):
    put("d/a.txt", "valve one")
    put("d/sub/b.txt", "valve two")
    rag.index(docs / "d", docs / "d" / "sub")
    (docs / "d").rename(docs / "moved")
    (docs / "d").symlink_to("moved")
    assert hits() == [("d/a.txt", False), ("d/sub/b.txt", False)]
    assert rag.index(*(docs / name for name in again)).embedded == 0
    assert hits() == [("moved/a.txt", False), ("moved/sub/b.txt", False)]
    assert all("moved" in root.path for root in rag.status().roots)


@pytest.mark.parametrize("again", [[], ["current"], ["r2"]])
def test_a_turned_link_makes_the_old_text_stale_and_then_replaces_it(again, turn, docs, rag, hits):
    rag.index(docs / "current", exclude=["*.log"], keyword_only=True)
    turn("r2")
    assert hits() == [("r1/a.txt", True)]
    rag.index(*(docs / name for name in again), keyword_only=True)
    assert hits() == [("r2/a.txt", False)]


def test_a_folder_that_was_also_given_by_its_own_name_stays(turn, docs, rag, hits):
    rag.index(docs / "current", docs / "r1", exclude=["*.log"], keyword_only=True)
    turn("r2")
    rag.index(keyword_only=True)
    assert hits() == [("r1/a.txt", False), ("r2/a.txt", False)]


def test_a_link_turned_to_nothing_loses_nothing(turn, docs, rag, hits):
    rag.index(docs / "current", exclude=["*.log"], keyword_only=True)
    turn("missing")
    assert rag.index(keyword_only=True).unchanged == 1
    (docs / "missing").mkdir()
    with pytest.raises(RefusedError, match=r"which replaces .*r1, is suddenly empty"):
        rag.index(keyword_only=True)
    assert hits() == [("r1/a.txt", True)]


def test_another_run_leaves_it_alone_and_the_link_still_names_it(turn, put, docs, rag, cli, hits):
    rag.index(docs / "current", exclude=["*.log"], keyword_only=True)
    turn("r2")
    rag.index(put("other.txt", "pump"), keyword_only=True)
    assert hits() == [("r1/a.txt", True)]
    assert cli("index", "--forget", docs / "current").code == 0
    assert hits() == []


def test_a_root_that_was_moved_by_hand_does_not_go_back(turn, docs, rag, cli, hits):
    rag.index(docs / "current", exclude=["*.log"], keyword_only=True)
    cli("index", "--keyword-only", "--move-root", docs / "r1", docs / "r2")
    rag.index(keyword_only=True)
    assert hits() == [("r2/a.txt", False)]
