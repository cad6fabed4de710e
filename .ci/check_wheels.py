"""Checks that ragctl installs without a compiler: every dependency must resolve to a wheel, on each platform.

python .ci/check_wheels.py [--python VERSION]... [--extra NAME]...
"""

import argparse
import itertools
import sys
from pathlib import Path

from ragctl.bundle.wheels import PLATFORMS, resolve, target_for
from ragctl.contract.errors import RagctlError

CLONE = Path(__file__).resolve().parents[1]


def main() -> int:
    parser = argparse.ArgumentParser(description="Resolve ragctl's dependencies to wheels for each platform.")
    parser.add_argument("--python", action="append", metavar="VERSION", help="this one by default")
    parser.add_argument("--extra", action="append", metavar="NAME", default=[])
    options = parser.parse_args()
    requirement = f"ragctl[{','.join(options.extra)}] @ {CLONE.as_uri()}"
    failed = False
    for python, platform in itertools.product(options.python or [None], PLATFORMS):
        try:
            target = target_for(platform, python)
            pins = resolve(target, [requirement])
            sys.stdout.write(f"{platform:14} Python {target.python}  {len(pins)} wheels\n")
        except RagctlError as error:
            sys.stderr.write(f"{error}\n")
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
