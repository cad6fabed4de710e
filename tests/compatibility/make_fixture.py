"""Freezes the current index format. Run it once for each new format, and never edit an older fixture.

python -m tests.compatibility.make_fixture
"""

import shutil
import tempfile
from pathlib import Path

from ragctl import IndexRequest, Ragctl, drain
from ragctl.models import Role
from ragctl.store.location import Location
from ragctl.store.sqlite.schema import FORMAT
from ragctl.store.sqlite.writer import writing
from tests.conftest import PUMP
from tests.documents import pdf
from tests.tiny_models import build, edit_json, write_checkpoint

KEY = "fixture"
FILES = {
    "pump.md": PUMP.encode(),
    "parts.csv": b"Part,Count\nbolt,40\n",
    "guide.pdf": pdf(["First page.", "The walrus is on the second."]),
    "压力.txt": "水泵的工作压力是四十巴。".encode(),
    "locked.pdf": pdf(["secret"], locked=True),
}

if __name__ == "__main__":
    target = Path(__file__).with_name(f"format-{FORMAT}")
    target.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        docs, models = Path(scratch, "docs").resolve(), Path(scratch, "models")
        docs.mkdir()
        for name, content in FILES.items():
            (docs / name).write_bytes(content)
        model = build(write_checkpoint(Role.EMBEDDER, Path(scratch, "tiny")), models, name="tiny")
        shutil.copytree(model.path, target / "models" / "tiny")
        edit_json(target / "models" / "tiny" / "manifest.json", source="tiny")  # not the scratch folder
        for name, key in (("plain", None), ("encrypted", KEY)):
            with Ragctl(target / name, home=scratch, models=models, key=key) as rag:
                drain(
                    rag.stream(
                        IndexRequest((str(docs),), exclude=("*.tmp",), embedder="tiny", encrypt=bool(key))
                    )
                )
            with writing(Location(target / name, key)) as writer:
                writer.move_root(str(docs), "/manuals")
                writer.release_free_pages(rewrite=True)
            (target / name / "writer.lock").unlink(missing_ok=True)
