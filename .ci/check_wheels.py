"""Checks that ragctl installs without a compiler: every dependency must resolve to a wheel, on each platform.

python .ci/check_wheels.py [--python VERSION]... [--extra NAME]...
"""

import argparse
import sys
import tempfile
from pathlib import Path

from ragctl.bundle.manifest import Target
from ragctl.bundle.wheels import PLATFORMS, ragctl_wheel, resolve, target_for
from ragctl.contract.errors import RagctlError


def main() -> int:
    parser = argparse.ArgumentParser(description="Resolve ragctl's dependencies to wheels for each platform.")
    parser.add_argument("--python", action="append", metavar="VERSION", help="this one by default")
    parser.add_argument("--extra", action="append", metavar="NAME", default=[])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        requirement = f"ragctl[{','.join(options.extra)}] @ {ragctl_wheel(Path(scratch)).as_uri()}"
        targets = [
            target_for(platform, python) for python in options.python or [None] for platform in PLATFORMS
        ]
        return max(check(target, requirement) for target in targets)


def check(target: Target, requirement: str) -> int:
    try:
        sys.stdout.write(f"{target}: {len(resolve(target, [requirement]))} wheels\n")
    except RagctlError as error:
        sys.stderr.write(f"{error.message}\n")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
