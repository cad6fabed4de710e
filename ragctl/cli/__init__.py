"""The command line. Commands turn flags into a request and render what comes back; they hold no logic."""

import gc
import io
import math
import os
import sys

from ragctl.host import temporary
from ragctl.host.capacity import cpu_quota


def main() -> None:
    # Imports and folder listings make many objects and no garbage; by default each 700 start a collection.
    gc.set_threshold(100_000)
    # Output is UTF-8 whatever the locale. A file name that is not valid UTF-8 comes out escaped.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if quota := cpu_quota():  # numpy would start a thread for each of the host's cores
        os.environ.setdefault("OPENBLAS_NUM_THREADS", str(math.ceil(quota)))
    try:
        from ragctl.cli.app import run

        code = run(sys.argv[1:])
    except KeyboardInterrupt:  # during the imports, or a second one during the clean-up
        code = 130
    temporary.remove()
    # Everything is committed and flushed by now. An orderly exit would wait for a model that is still
    # loading in the pool, and then spend a tenth of a second freeing the others.
    os._exit(code)
