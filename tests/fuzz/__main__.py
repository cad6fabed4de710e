"""Indexes seeded mutants of every document that the readers' tests write. Exits 1 if one shows a fault.

python -m tests.fuzz FOLDER [--seed N] [--count N]
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from tests.fuzz.mutations import mutants
from tests.fuzz.originals import all_that_the_tests_write, one_of_each_kind
from tests.fuzz.trial import index_mutants

parser = argparse.ArgumentParser(prog="python -m tests.fuzz")
parser.add_argument("folder", type=Path, help="a new one, in which the mutants stay")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--count", type=int, default=10_000)
options = parser.parse_args()
if options.folder.exists():
    parser.error(f"{options.folder} exists")
options.folder.mkdir(parents=True)

originals = one_of_each_kind() | all_that_the_tests_write(options.folder / "originals")
trial = index_mutants(mutants(originals, options.seed, options.count), options.folder)
for reason, count in Counter(trial.reasons.values()).most_common(20):
    print(f"{count:6} {reason}")
for name, reason in trial.faults.items():
    print(f"FAULT {name}: {reason}")
print(
    f"{options.count:,} mutants of {len(originals)} files: {trial.indexed:,} indexed, "
    f"{options.count - trial.indexed:,} reported, {len(trial.faults)} faults"
)
sys.exit(bool(trial.faults))
