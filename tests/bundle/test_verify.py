import json
import stat
from zipfile import ZipInfo

import pytest

from ragctl.bundle import layout
from tests.bundle.conftest import member, repack

NOTICE = "licences/NOTICE.txt"
MODEL = "models/all-MiniLM-L6-v2"


def _link():
    info = ZipInfo("licences/link")
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


def _flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[data.index(b"Ingrid")] ^= 1
    path.write_bytes(data)


def _newer_model(path):
    described = json.loads(member(path, f"{MODEL}/manifest.json")) | {"format_version": 99}
    repack(path, {f"{MODEL}/manifest.json": json.dumps(described).encode()}, vouch=True)


FAULTS = {
    f"{NOTICE} is missing": lambda path: repack(path, {NOTICE: None}),
    "licences/more is not in the manifest": lambda path: repack(path, {"licences/more": b"x"}),
    f"{NOTICE} is altered": lambda path: repack(path, {NOTICE: member(path, NOTICE).swapcase()}),
    "index.sqlite is altered": lambda path: repack(path, {"index/index.sqlite": b"short"}),
    "index.sqlite is damaged": _flip_a_bit,
    f"{NOTICE} occurs more than once": lambda path: repack(path, append=[(NOTICE, member(path, NOTICE))]),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-30]),
    "is a link": lambda path: repack(path, append=[(_link(), b"../outside")]),
    "not a safe path": lambda path: repack(path, {f"{MODEL}/../../../outside": b"x"}, vouch=True),
    "config.toml has no place": lambda path: repack(path, {"config.toml": b""}, vouch=True),
    "not those it was built with": lambda path: repack(path, {f"{MODEL}/model.onnx": b"x"}, vouch=True),
    "has no manifest": lambda path: repack(path, {f"{MODEL}/manifest.json": None}, vouch=True),
    "not as the manifest describes": lambda path: repack(path, {"index/index.sqlite": None}, vouch=True),
    "expected dict, found list": lambda path: repack(path, files=[]),
    "manifest lacks 'format'": lambda path: repack(path, {"manifest.json": b"{}"}),
    "has format 99; this ragctl reads up to format 1": lambda path: repack(path, format=99, files="new"),
    "has format 98": lambda path: repack(path, index_format=98),
    "built by a newer ragctl": _newer_model,
}


@pytest.mark.parametrize("complaint", FAULTS)
def test_a_faulty_bundle_is_refused_and_nothing_is_written(cli, made, far, complaint):
    FAULTS[complaint](made)
    for command in ("verify", "install"):
        outcome = cli("bundle", command, made, "--json")
        assert outcome.code == 5
        assert complaint in outcome.json["error"]["message"]
    assert not far.exists()


def test_only_the_whole_files_hash_exposes_a_consistent_forgery(cli, made, far):
    genuine = cli("bundle", "verify", made, "--json").json["sha256"]
    assert cli("bundle", "verify", made, "--sha256", genuine.upper()).code == 0
    repack(made, {NOTICE: b"forged"}, vouch=True, append=[("licences/", b"")])
    assert cli("bundle", "verify", made).code == 0
    assert cli("bundle", "install", made, "--sha256", genuine).code == 5


@pytest.mark.parametrize("name", ["absent.zip", "pump.md", "."])
def test_what_is_no_bundle_is_bad_input(cli, put, docs, name):
    put("pump.md", "# Pump")
    outcome = cli("bundle", "verify", docs / name, "--json")
    assert (outcome.code, outcome.json["error"]["code"]) == (2, "bad_bundle")


@pytest.mark.parametrize(
    "names",
    [
        ["/models/m/x"],
        ["models/m/../../x"],
        ["models/m/..\\..\\x"],
        ["models/m/C:x"],
        ["models/m//x"],
        ["models/m/x:stream"],
        ["models/m/NUL.txt"],
        ["models/m/com1"],
        ["models/m/x."],
        ["models/m/.. /x"],
        ["models/m/x\0y"],
        ["models/.building/x"],
        ["index/writer.lock"],
        ["index/index.sqlite-wal"],
        ["models/m/x", "models/m/X"],
        ["models/m/x", "models/M/y"],
        ["models/m/x", "models/m/x/y"],
        ["models/m/\u00e9", "models/m/e\u0301"],
    ],
)
def test_names_that_escape_or_collide_on_some_system(names):
    assert list(layout.faults(names))


def test_ordinary_names_pass():
    assert not list(layout.faults(["models/modèle/1_Pooling/config.json", "models/m/console.txt"]))
