"""A key file gives the passphrase that it gave in the first release, or its index is lost."""

import pytest

from ragctl.config import passphrase_from

PASSPHRASES = {
    b"caf\xc3\xa9 \r\n\n": "café ",
    b"\xef\xbb\xbfcaf\xc3\xa9\r\n": "café",
    b"\xef\xbb\xbf\xef\xbb\xbfa": "\ufeffa",
    b"\xff\xfea\0\xe9\0\r\0\n\0": "aé",
    b"\xfe\xff\0a\0\xe9": "aé",
    b"k\0e\0y\0s\0 \0t\0o\0o\0": "k\0e\0y\0s\0 \0t\0o\0o\0",  # UTF-16 without a mark
    b"\xff\xfe\0\0a\0\0\0": "\0a\0",  # UTF-32
    b"+AGE-": "+AGE-",
    b"caf\xe9\n": "636166e90a",  # Windows-1252
    b"\x93\xfa\x96\x7b": "93fa967b",  # Shift-JIS
    b"\0\x9f\x12\xc4\x80\xff": "009f12c480ff",
    b"\xff\xfe\x41\x9f\x12": "fffe419f12",  # random bytes that happen to start with a mark
    b"\xff\xfe\x41\x9f": "\u9f41",
    b"\xff\xfe\x00\xd8a\0": "fffe00d86100",
    b"\xef\xbb\xbf\xe9": "efbbbfe9",
}


@pytest.mark.parametrize(("content", "passphrase"), PASSPHRASES.items(), ids=range(len(PASSPHRASES)))
def test_a_key_file_keeps_its_passphrase(content, passphrase, tmp_path, monkeypatch):
    (tmp_path / "key").write_bytes(content)
    monkeypatch.delenv("RAGCTL_KEY", raising=False)
    monkeypatch.setenv("RAGCTL_KEY_FILE", str(tmp_path / "key"))
    assert passphrase_from("RAGCTL_KEY") == passphrase
