import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import platformdirs
import pytest
from hypothesis import HealthCheck, settings

from ragctl import Ragctl, drain
from ragctl.build.download import download
from ragctl.build.sources import resolve
from ragctl.cli.app import run
from ragctl.models import DEFAULTS, MANIFEST_FILE, Role
from tests import scripted
from tests.tiny_models import build, edit_json, write_checkpoint

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell makes a background job ignore Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

REAL_MODELS = Path(os.environ.get("RAGCTL_TEST_MODELS") or platformdirs.user_cache_dir("ragctl-tests"))
REAL_GENERATOR = "SmolLM2-135M"
OLD_READER = "distilbert-squad"
RAGCTL = [sys.executable, "-m", "ragctl"]

PUMP = """# Pump manual

## Pressure

The Aquila pump runs at 40 bar. It was designed by Ingrid Halvorsen in 1987.

## Priming

To prime the pump, follow these steps:

1. Close the outlet valve.
2. Fill the casing with water.
3. Start the motor and open the valve slowly.

## Storage

Store the pump in a dry room. Drain it before the first frost.
"""


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory):
    """Random models under the default names: real graphs, whose results mean nothing."""
    root = tmp_path_factory.mktemp("tiny-defaults")
    for role, name in DEFAULTS.items():
        checkpoint = write_checkpoint(role, root / role)
        if role is Role.GENERATOR:  # it spells prompts out a byte at a time
            edit_json(checkpoint / "config.json", max_position_embeddings=8192)
        build(checkpoint, root / "models", name=name)
    # 0.1.0 built a span reader, which models folders still hold.
    reader = build(root / Role.RERANKER, root / "models", name=OLD_READER)
    edit_json(reader.path / MANIFEST_FILE, role=Role.READER)
    build(write_checkpoint(Role.EMBEDDER, root / "other", seed=1), root / "models", name="other-embedder")
    return root / "models"


@pytest.fixture(scope="session")
def real_checkpoint():
    """The generator's checkpoint is kept, so that one download serves every precision."""
    folder = REAL_MODELS / ".checkpoints" / REAL_GENERATOR
    if not folder.exists():
        downloaded, _ = drain(download(resolve(REAL_GENERATOR), folder.with_name("unfinished")))
        downloaded.rename(folder)
    return folder


@pytest.fixture(scope="session")
def real_models(real_checkpoint):
    for role in (Role.EMBEDDER, Role.RERANKER, Role.JUDGE):
        build(DEFAULTS[role], REAL_MODELS)
    build(real_checkpoint, REAL_MODELS, name=REAL_GENERATOR)
    return REAL_MODELS


@pytest.fixture(scope="session", params=["fp32", "int4"])
def real_generator(request, real_checkpoint):
    """In fp32, where a comparison can be tight, and as users get it."""
    name = f"{REAL_GENERATOR}-fp32" if request.param == "fp32" else REAL_GENERATOR
    return build(real_checkpoint, REAL_MODELS, name=name, precision=request.param)


@pytest.fixture
def home(tmp_path, tiny_models, monkeypatch):
    """An empty, offline home with the tiny models."""
    for name in [name for name in os.environ if name.startswith("RAGCTL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("RAGCTL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("RAGCTL_MODELS", str(tiny_models))
    monkeypatch.setenv("RAGCTL_OFFLINE", "1")
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def real_home(real_models, home, monkeypatch):
    monkeypatch.setenv("RAGCTL_MODELS", str(real_models))
    (home / "config.toml").write_text(f'generator = "{REAL_GENERATOR}"\n')
    return home


@pytest.fixture
def own_models(home, tiny_models, monkeypatch):
    """A copy of the tiny models that a test may change."""
    monkeypatch.setenv("RAGCTL_MODELS", str(home / "models"))
    return shutil.copytree(tiny_models, home / "models")


@pytest.fixture
def index_folder(home):
    return home / "indexes" / "default"


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    return (tmp_path / "docs").resolve()


@pytest.fixture
def put(docs):
    """Write a document."""

    def put(name, content):
        path = docs / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return put


@pytest.fixture
def rag(home):
    with Ragctl() as rag:
        yield rag


@pytest.fixture
def cli(home, capsys):
    """Run the command line in this process."""

    def cli(*arguments):
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return cli


@pytest.fixture
def process(home):
    """Run the command line as a user would."""

    def process(*arguments, **options):
        done = subprocess.run([*RAGCTL, *map(str, arguments)], capture_output=True, timeout=120, **options)
        return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())

    return process


@pytest.fixture
def pump(home, put, docs):
    """An index of the pump manual."""
    path = put("pump.md", PUMP)
    with Ragctl() as rag:
        rag.index(docs)
    return path


@pytest.fixture
def script(home, monkeypatch):
    """Swap the models and the calibration for predictable ones. Set `.says` to what is generated."""
    return scripted.install(monkeypatch)
