"""Loads the certificate and the key that the HTTP server presents."""

import ssl
from pathlib import Path
from typing import NoReturn

from ragctl.contract.errors import InputError


def server_context(certificate: Path, key: Path) -> ssl.SSLContext:
    def refuse_to_prompt() -> NoReturn:  # OpenSSL would ask on the terminal, which a service lacks
        raise InputError("bad_certificate", f"The key in {key} is encrypted.", "Give one with no passphrase.")

    for path in (certificate, key):  # OpenSSL's own error names neither
        try:
            path.open("rb").close()
        except OSError as error:
            raise InputError(
                "bad_certificate", f"Cannot read {path}: {error.strerror}.", "Check --tls-cert and --tls-key."
            ) from error
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, refuse_to_prompt)
    except ssl.SSLError as error:
        raise InputError(
            "bad_certificate",
            f"{certificate} and {key} are not a certificate and its key.",
            "Give both as PEM files, with the server's own certificate before any intermediate ones.",
        ) from error
    return context
