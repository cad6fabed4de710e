"""What a released version stored opens, whole. These fixtures are never regenerated."""

import shutil
from pathlib import Path

import pytest

from ragctl import IndexRequest, Ragctl, drain
from ragctl.models import load
from ragctl.store.location import Location
from ragctl.store.sqlite.schema import FORMAT
from ragctl.store.sqlite.writer import writing
from tests.compatibility.make_fixture import FILES, KEY


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    return shutil.copytree(Path(__file__).with_name(f"format-{request.param}"), tmp_path / "stored")


@pytest.mark.parametrize("kind", ["plain", "encrypted"])
def test_an_index_and_its_model_open_whole(kind, stored, home, put, docs):
    assert load(stored / "models" / "tiny").damaged_files() == []
    with Ragctl(stored / kind, models=stored / "models", key=KEY) as rag:
        status = rag.status()
        assert (status.files, status.chunks, status.pending, status.embedder) == (4, 7, 0, "tiny")
        assert [(root.path, root.exclude) for root in status.roots] == [("/manuals", ("*.tmp",))]
        assert [(problem.path, problem.reason) for problem in status.failed] == [
            ("/manuals/locked.pdf", "needs a password")
        ]

        def first(text, mode):
            notices = []
            hit = rag.query(text, mode=mode, on_event=notices.append).hits[0]
            assert notices == []
            return hit.path, hit.lines, hit.page, hit.heading

        assert first("frost", "keyword") == ("/manuals/pump.md", (15, 17), None, "Storage")
        assert first("walrus", "keyword") == ("/manuals/guide.pdf", None, 2, None)
        assert first("压力", "keyword") == ("/manuals/压力.txt", (1, 1), None, None)
        assert first("Part: bolt; Count: 40", "vector") == ("/manuals/parts.csv", (2, 2), None, None)

        for name, content in FILES.items():
            put(name, content)
        result = drain(rag.stream(IndexRequest(move_root=("/manuals", str(docs)))))
        assert (result.unchanged + result.updated, result.added, result.removed, result.pending) == (
            4,
            0,
            0,
            0,
        )
        assert first("frost", "keyword") == (str(docs / "pump.md"), (15, 17), None, "Storage")
        assert (rag.status().format, rag.index().unchanged) == (FORMAT, 4)


@pytest.mark.parametrize("stored", range(2, FORMAT + 1), indirect=True)
@pytest.mark.parametrize("kind", ["plain", "encrypted"])
def test_names_labels_and_cells_are_kept_since_format_2(kind, stored, home):
    with Ragctl(stored / kind, models=stored / "models", key=KEY) as rag:
        (hit,) = rag.query("parts", mode="keyword").hits
        assert (hit.path, hit.label, hit.rows) == ("/manuals/parts.csv", "parts", (2, 2))


@pytest.mark.parametrize("stored", range(2, FORMAT + 1), indirect=True)
def test_a_table_is_computed_over_without_its_file_before_and_after_a_migration(stored, script, tiny_models):
    script.score = lambda query, passages: [5.0] * len(passages)

    shutil.copytree(tiny_models, stored / "models", dirs_exist_ok=True)

    def looked_up():
        with Ragctl(stored / "plain", models=stored / "models") as rag:
            return rag.status().format, rag.ask(
                "What is the total count of parts?", effort="quick"
            ).table.rows

    assert looked_up()[1] == [[40]]
    with writing(Location(stored / "plain")) as writer:
        writer.upgrade()
    assert looked_up() == (FORMAT, [[40]])
