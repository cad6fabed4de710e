"""USearch and onnxruntime in one process, whichever a user's script imports first."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="only USearch's Linux wheel exports libstdc++"
)

SEARCH = """
import ragctl
try:
    print(ragctl.Ragctl().query("pressure").hits[0].path)
except ragctl.RefusedError as error:
    print(error)
"""


def search_after(imports):
    done = subprocess.run([sys.executable, "-c", f"import {imports}{SEARCH}"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


@pytest.mark.parametrize("imports", ["ragctl, usearch.index", "onnx, usearch.index"])
def test_a_harmless_order_works(pump, imports):
    assert search_after(imports) == str(pump)


def test_usearch_first_works_or_is_told_what_to_change(pump):
    said = search_after("usearch.index")
    assert said == str(pump) or "Put `import ragctl` above `import usearch`" in said
