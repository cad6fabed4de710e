"""Once the models exist nothing leaves the machine, and nothing is left outside the home."""

import os
import shutil
import subprocess

import pytest

from tests.conftest import PUMP, RAGCTL
from tests.documents import pdf

# `CI` silences onnxruntime's telemetry by itself, and the others would hide a missing switch in ragctl.
SILENCERS = ("CI", "GITHUB_ACTIONS", "ORT_", "HF_", "RAGCTL_OFFLINE", "DO_NOT_TRACK", "XDG_")


@pytest.mark.real_models
@pytest.mark.skipif(not shutil.which("strace"), reason="strace sees native code's sockets too")
@pytest.mark.parametrize("engine", ["ort", "genai"])
def test_no_network_socket_and_no_stray_file(engine, real_home, put, docs, tmp_path):
    put("pump.md", PUMP), put("more.pdf", pdf(["A second file."]))
    with (real_home / "config.toml").open("a") as config:
        config.write(f'engine = "{engine}"')
    user, trace = tmp_path / "user", tmp_path / "trace"
    user.mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(SILENCERS)}
    environment |= {"HOME": str(user), "TMPDIR": str(user)}
    for arguments in (["index", docs], ["query", "frost"], ["ask", "Who designed the Aquila pump?"]):
        watched = [
            "strace",
            "-f",
            "--seccomp-bpf",
            "-e",
            "trace=socket,execve",
            "-o",
            trace,
            *RAGCTL,
            *arguments,
        ]
        subprocess.run(watched, env=environment, cwd=user, check=True, capture_output=True)
        assert "execve(" in trace.read_text()
        assert "AF_INET" not in trace.read_text()
    assert list(user.iterdir()) == []
