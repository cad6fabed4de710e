"""Finds an index's passphrase: in a variable, in a file, or in what a command prints."""

import os
from pathlib import Path

from ragctl.contract.errors import RefusedError
from ragctl.host.charset import decode_unicode

KEY_COMMAND_SECONDS = 60  # time to answer a keychain's prompt


def passphrase_from(variable: str) -> str | None:
    """The value of `variable`, or else what the file `variable`_FILE holds, or `variable`_COMMAND prints."""
    if value := os.environ.get(variable):
        return value
    if file := os.environ.get(f"{variable}_FILE"):
        try:
            raw = Path(file).read_bytes()
        except OSError as error:
            raise RefusedError(
                "key_unreadable", f"Cannot read {file}: {error.strerror}.", f"Check {variable}_FILE."
            ) from error
    elif os.environ.get(f"{variable}_COMMAND"):
        raw = _output_of(f"{variable}_COMMAND")
    else:
        return None
    try:
        return decode_unicode(raw).rstrip("\r\n")
    except ValueError:  # random bytes make a good key too
        return raw.hex()


def _output_of(variable: str) -> bytes:
    """Its errors and prompts reach the user. Stdin is kept from it, since that may hold a batch or a document."""
    import subprocess

    try:
        done = subprocess.run(
            os.environ[variable],
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            timeout=KEY_COMMAND_SECONDS,
        )
        problem = f"exited with {done.returncode}" if done.returncode else "printed nothing"
        if done.returncode == 0 and done.stdout.strip(b"\r\n"):
            return done.stdout
    except subprocess.TimeoutExpired:
        problem = f"did not end within {KEY_COMMAND_SECONDS} seconds"
    # The command itself is not repeated: it may hold a PIN.
    raise RefusedError(
        "key_unreadable", f"{variable} {problem}.", "Run it by hand. It must print the passphrase."
    )
