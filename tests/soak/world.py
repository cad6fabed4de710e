"""The soak's documents and index, and what must be true of them after any kill."""

import random
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from ragctl import IndexRequest, drain
from ragctl.extract import Limits
from ragctl.ingest.run import IndexRun
from ragctl.models import load
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.embedder import Embedder
from ragctl.store.location import Location
from ragctl.store.sqlite.health import Examination
from ragctl.store.sqlite.reader import Index

FORMAT_1 = Path(__file__).parents[1] / "compatibility" / "format-1"
FILES, CHANGES = 24, 3


class World:
    def __init__(self, folder: Path, chance: random.Random) -> None:
        self.docs, self.index = folder / "docs", folder / "index"
        self.format = 1
        self._folder, self._chance = folder, chance
        self._model = load(FORMAT_1 / "models" / "tiny")
        # Threads do not survive a fork, so the children's embedder is loaded here but never run here.
        self._embedder, self._childs_embedder = (Embedder(self._model, Compute(1)) for _ in range(2))
        self._query = self._embedder.embed_documents(["pump"])[0]
        self._held: dict[str, list[str]] = {}  # the words of each file that the index had at the last check
        self._embedded: set[bytes] = set()
        self.docs.mkdir()
        for _ in range(FILES):
            self._write(self._new_path())
        self._build_fresh()

    def enter_child(self) -> None:
        self._embedder = self._childs_embedder

    def run(self, request: IndexRequest, index: Path | None = None):
        def find_embedder(_recorded):
            yield from ()
            return self._model

        store, embed = Index(Location(index or self.index)), self._embedder.embed_documents
        return IndexRun(request, store, Limits(), 1, (), find_embedder, lambda _: embed).stream()

    def start_at_format_1(self) -> None:
        """The released fixture, with the rows of the last fresh index added in its own columns."""
        _replace(FORMAT_1 / "plain", self.index)
        with closing(sqlite3.connect(self.index / "index.sqlite")) as db, db:
            db.execute("ATTACH ? AS fresh", (str(self._folder / "fresh" / "index.sqlite"),))
            for table in ("roots", "files", "chunks", "vectors"):
                names = [name for _, name, *_ in db.execute(f"PRAGMA main.table_info({table})")]
                values = ", ".join(f"{name} + 100" if name in ("id", "file_id") else name for name in names)
                db.execute(f"INSERT INTO main.{table} SELECT {values} FROM fresh.{table}")
            db.execute("INSERT INTO main.chunks_fts (chunks_fts) VALUES ('rebuild')")
        self._held, self._embedded = _contents(self.index)
        self.format = 1

    def change_files(self) -> None:
        for path in self._chance.sample(sorted(self.docs.iterdir()), CHANGES):
            match self._chance.choice(["edit", "edit", "replace", "rename"]):
                case "edit":
                    self._write(path)
                case "replace":
                    path.unlink()
                    self._write(self._new_path())
                case "rename":
                    path.rename(self._new_path())

    def check(self, committed: list[str]) -> None:
        folder = self.index
        if self._chance.random() < 0.5:  # a reader recovers the log, and the next writer must get to as well
            folder = _replace(self.index, self._folder / "copy")
        with Index(Location(folder)).snapshot() as snapshot:
            index = Examination(snapshot, Location(folder))
            graph = index.graph()
            faults = index.database_fault(), index.keyword_fault(), graph and index.graph_fault(graph)
            assert not any(faults), faults
            assert snapshot.keyword(["walrus"], 5)
            # Every chunk is asked for, since the graph is approximate and may swap a near tie for last place.
            by_graph, by_scan = (snapshot.nearest(self._query, 2000, expansion) for expansion in (64, None))
            assert (by_graph.keys(), snapshot.warnings) == (by_scan.keys(), [])
            assert index.format() >= self.format
            self.format, pending = index.format(), index.count_pending()
        held, embedded = _contents(folder)
        for path in {*self._held, *held, *committed}:
            if Path(path).parent != self.docs:  # the fixture's, whose root is away
                allowed = [self._held[path]]
            else:
                on_disk = Path(path).read_text().replace("#", "").split() if Path(path).exists() else None
                allowed = [on_disk] if path in committed else [on_disk, self._held.get(path)]
            assert held.get(path) in allowed, f"{path} is lost, torn or out of date"
        unembedded = _query(folder, "SELECT input_hash FROM chunks WHERE file_id > 0")
        unembedded = [key for (key,) in unembedded if key not in embedded]
        assert (len(unembedded), self._embedded.intersection(unembedded)) == (pending, set())
        self._held, self._embedded = held, embedded

    def check_against_a_fresh_index(self) -> None:
        drain(self.run(IndexRequest((str(self.docs),), forget=("/manuals",))))
        everything = """SELECT path, text, context, parts, name_terms, vector FROM chunks
                        LEFT JOIN files ON files.id = file_id LEFT JOIN vectors USING (input_hash)
                        ORDER BY path, chunks.id"""
        assert _query(self.index, everything) == _query(self._build_fresh(), everything)
        assert len(list(self.index.glob("*.usearch"))) == 1

    def _build_fresh(self) -> Path:
        fresh = self._folder / "fresh"
        shutil.rmtree(fresh, ignore_errors=True)
        drain(self.run(IndexRequest((str(self.docs),)), fresh))
        return fresh

    def _new_path(self) -> Path:
        return self.docs / f"n{self._chance.getrandbits(48):x}.md"

    def _write(self, path: Path) -> None:
        def words(count):
            return " ".join(f"w{self._chance.randrange(10**6)}" for _ in range(count))

        path.write_text(
            "".join(f"# {words(1)}\n\n{words(8)}\n\n" for _ in range(self._chance.randint(2, 10)))
        )


def _contents(folder: Path) -> tuple[dict[str, list[str]], set[bytes]]:
    """The words of each file, and what has a vector, after FTS5 has checked itself against the text."""
    with closing(sqlite3.connect(folder / "index.sqlite")) as db:
        has_draft = db.execute("SELECT 1 FROM chunks WHERE file_id = 0").fetchone()
        if has_draft:  # it has no keywords yet. Nothing here is committed.
            db.execute("DELETE FROM chunks WHERE file_id = 0")
        db.execute("INSERT INTO chunks_fts (chunks_fts, rank) VALUES ('integrity-check', 1)")
        words = defaultdict(list)
        for path, text in db.execute(
            "SELECT path, text FROM files JOIN chunks ON files.id = file_id ORDER BY chunks.id"
        ):
            words[path.decode()] += text.split()
        return dict(words), {key for (key,) in db.execute("SELECT input_hash FROM vectors")}


def _query(folder: Path, query: str) -> list[tuple]:
    with closing(sqlite3.connect(folder / "index.sqlite")) as db:
        return db.execute(query).fetchall()


def _replace(source: Path, target: Path) -> Path:
    shutil.rmtree(target, ignore_errors=True)
    return shutil.copytree(source, target)
