"""Each fixture is what the first version with its format wrote. Made again, they would prove nothing."""

from hashlib import sha256
from pathlib import Path

TESTS = Path(__file__).parents[1]
DIGESTS = {
    "bundle/format-1.zip": "44ceca4b33801109",
    "compatibility/format-1/encrypted/index.sqlcipher": "07dc93bbc3967e96",
    "compatibility/format-1/models/tiny/manifest.json": "5dbdd343ec0afa2f",
    "compatibility/format-1/models/tiny/model.onnx": "e1afb9c227080cb7",
    "compatibility/format-1/models/tiny/model.onnx.data": "223e2249607c888c",
    "compatibility/format-1/models/tiny/tokenizer.json": "704d76eeb7ea97c8",
    "compatibility/format-1/plain/index.sqlite": "e77c550ce1aa6546",
    "compatibility/format-1/plain/vectors-6a85c1ea6f1c.usearch": "1b110317e7d4af46",
    "compatibility/format-2/encrypted/index.sqlcipher": "cd1e5ade2ac46da2",
    "compatibility/format-2/models/tiny/manifest.json": "5dbdd343ec0afa2f",
    "compatibility/format-2/models/tiny/model.onnx": "e1afb9c227080cb7",
    "compatibility/format-2/models/tiny/model.onnx.data": "223e2249607c888c",
    "compatibility/format-2/models/tiny/tokenizer.json": "704d76eeb7ea97c8",
    "compatibility/format-2/plain/index.sqlite": "cb3c8c43b62c45e9",
    "compatibility/format-2/plain/vectors-3e7dff676b77.usearch": "3dc0c47286d18e1d",
    "compatibility/format-3/encrypted/index.sqlcipher": "46b42b5fe9f18843",
    "compatibility/format-3/models/tiny/manifest.json": "91233b93f2f5c024",
    "compatibility/format-3/models/tiny/model.onnx": "53d4537ef376ca19",
    "compatibility/format-3/models/tiny/model.onnx.data": "223e2249607c888c",
    "compatibility/format-3/models/tiny/tokenizer.json": "704d76eeb7ea97c8",
    "compatibility/format-3/plain/index.sqlite": "9951b5abb6e927cc",
    "compatibility/format-3/plain/vectors-87512a5a78e1.usearch": "3dc0c47286d18e1d",
}


def test_no_fixture_has_changed():
    paths = [TESTS / "bundle/format-1.zip", *TESTS.glob("compatibility/format-*/**/*")]
    found = {
        path.relative_to(TESTS).as_posix(): sha256(path.read_bytes()).hexdigest()[:16]
        for path in paths
        if path.is_file()
    }
    assert found == DIGESTS
