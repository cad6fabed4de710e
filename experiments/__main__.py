"""python -m experiments --help, from a clone."""

import sys

from experiments.commands import run

if __name__ == "__main__":  # Dask's workers import this module too
    sys.exit(run(sys.argv[1:]))
