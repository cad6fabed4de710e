"""The format-1 fixtures are what the first release wrote. Made again, they would prove nothing."""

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
}


def test_no_format_1_fixture_has_changed():
    paths = [TESTS / "bundle/format-1.zip", *(TESTS / "compatibility/format-1").rglob("*")]
    found = {
        path.relative_to(TESTS).as_posix(): sha256(path.read_bytes()).hexdigest()[:16]
        for path in paths
        if path.is_file()
    }
    assert found == DIGESTS
