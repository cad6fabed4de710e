"""Files that could be read but must not be searchable: keys, credentials, and editors' old copies."""

import re
from fnmatch import translate
from typing import IO

from ragctl.extract.limits import SkippedError

SECRET = "a key or credentials; --include-secrets reads it"
LEFTOVER = "an editor's leftover"

_SETTINGS = ("cfg", "conf", "csv", "ini", "json", "properties", "toml", "xml", "yaml", "yml")
_SECRET_NAMES = (
    *(f"id_{kind}{variant}" for kind in ("dsa", "ecdsa", "ed25519", "rsa") for variant in ("", "[-_]*")),
    *("*.key", "*.jks", "*.kdbx", "*.keystore", "*.keytab", "*.p8", "*.p12", "*.pfx", "*.ppk"),
    *("*.env", ".env.*", "*.env.local", "*.tfstate", "*.tfvars"),
    *(f"{stem}.{suffix}" for stem in ("*credentials", "secrets", "*[-_.]secrets") for suffix in _SETTINGS),
    *("credentials", "client_secret*.json", "*service[-_]account*.json", "*accesskeys.csv", "*kubeconfig"),
    *("[._]netrc", ".pgpass", "pgpass.conf", "*htpasswd", ".npmrc", ".pypirc", ".git-credentials"),
)
# a.txt.bak is a copy of a.txt, whereas a.bak may be the only one.
_LEFTOVER_NAMES = ("*~", "#*#", "*.sw[op]", "*.asd", "*.wbk", "*.*.bak", "*.*.orig", "*.*.save")
_SECRET_NAME, _LEFTOVER_NAME = (
    re.compile("|".join(map(translate, names)), re.IGNORECASE) for names in (_SECRET_NAMES, _LEFTOVER_NAMES)
)

_PEM_HEADER = rb"-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_STARTS_AS_KEY = re.compile(rb"\W{0,64}?" + _PEM_HEADER + rb"|PuTTY-User-Key-File-")
# The header alone is only talk of keys. Fields such as the cipher's name may stand before the body.
_HOLDS_KEY = re.compile(_PEM_HEADER + rb".{0,200}?[A-Za-z\d+/]{40}", re.DOTALL)
_KEY_FORMATS = ("text", "source", "settings", "json", "yaml")  # a manual is not given up for one key in it
_SEARCHED_BYTES = 64 << 10  # a chain of certificates may come first


class KeptOutError(SkippedError):
    """Its reason is `SECRET` or `LEFTOVER`."""


def why_kept_out(name: str, *, include_secrets: bool) -> str | None:
    """As far as a file's name tells."""
    if _LEFTOVER_NAME.match(name):
        return LEFTOVER
    return SECRET if not include_secrets and _SECRET_NAME.match(name) else None


def is_private_key(file: IO[bytes], format_name: str) -> bool:
    file.seek(0)
    start = file.read(_SEARCHED_BYTES).replace(b"\0", b"")  # PowerShell writes UTF-16
    return bool(_STARTS_AS_KEY.match(start) or (format_name in _KEY_FORMATS and _HOLDS_KEY.search(start)))
