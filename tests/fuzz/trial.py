"""Indexes a folder of mutants with the real command, and finds those that it did not deal with soundly."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.conftest import RAGCTL

_HANG_SECONDS = 900
_PARTIAL = 3
# Only the guards around a reader give these reasons, so a small file that gets one has found a fault in it.
_READERS_FAULT = re.compile("timed out|crashed the reader|needs more .*memory|a bug in ragctl")


class Trial(NamedTuple):
    indexed: int
    reasons: dict[str, str]  # by name, of the files that were skipped, failed or read in part

    @property
    def faults(self) -> dict[str, str]:
        return {name: reason for name, reason in self.reasons.items() if _READERS_FAULT.match(reason)}


def index_mutants(mutants: dict[str, bytes], folder: Path) -> Trial:
    (folder / "documents").mkdir(parents=True)
    for name, content in mutants.items():
        (folder / "documents" / name).write_bytes(content)
    command = [*RAGCTL, "index", "--keyword-only", "--offline", "--json", folder / "documents"]
    environment = os.environ | {"RAGCTL_HOME": str(folder / "home")}
    done = subprocess.run(command, env=environment, capture_output=True, timeout=_HANG_SECONDS)
    assert done.returncode in (0, _PARTIAL), done.stdout + done.stderr
    result = json.loads(done.stdout)
    reasons = {Path(file["path"]).name: file["reason"] for file in result["failed"] + result["skipped"]}
    unread = [reason for reason in reasons.values() if not reason.startswith("not read in full")]
    assert result["added"] + len(unread) == len(mutants), "a file was neither indexed nor reported"
    return Trial(result["added"], reasons)
