"""Kills index runs at random moments, and checks the index after each. It needs fork, and is no part of pytest.

    python -m tests.soak.kills --kills 1000 --seed 1

A kill is a timer's signal with no handler, so the kernel ends the process wherever it is, inside SQLite too.
The seed fixes the dice; where a kill lands also depends on the machine. A failure keeps its folder.
"""

import argparse
import faulthandler
import gc
import inspect
import mmap
import os
import random
import shutil
import signal
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from ragctl import IndexRequest, drain
from ragctl.contract.events import Progress
from ragctl.ingest import commit, run
from ragctl.store.sqlite import draft
from ragctl.store.sqlite.writer import Writer
from tests.soak.world import World

PHASES = {
    "migration": (Writer, "upgrade"),
    "reading": (commit.TextPass, "run"),
    "embedding": (run, "embed_pending"),
    "graph": (run, "publish_graph"),
    "closing": (Writer, "note_run_ended"),
}
PLACES = ["between", *PHASES]
KILLS_A_LIFE = 20  # then the index is brought up to date, compared with a fresh one, and put back to format 1


def doomed_run(world: World, target: str, delay: float, place: mmap.mmap, receipts: int) -> None:
    """In the child. It shares where it is, and writes down each file that the run reports as committed."""
    world.enter_child()
    faulthandler.dump_traceback_later(120, exit=True)  # a hang is a failure too
    # Many commits, and drafts, from few and small files.
    commit._COMMIT_SECONDS, draft._COMMIT_SECONDS, commit._LARGE_BYTES = 0.004, 0.001, 600

    @contextmanager
    def within(phase):
        place[0] = PLACES.index(phase)
        if phase == target:
            signal.setitimer(signal.ITIMER_REAL, delay)
        yield
        if phase not in ("migration", "closing"):  # these last through a commit, and the log's checkpoint
            place[0] = 0

    def mark(phase, holder, name):
        original = getattr(holder, name)

        def stream(*arguments, **options):
            with within(phase):
                yield from original(*arguments, **options)

        setattr(holder, name, stream if inspect.isgeneratorfunction(original) else within(phase)(original))

    def note(event):
        if isinstance(event, Progress) and event.stage == "reading":
            os.write(receipts, "".join(f"{path}\n" for path in visited).encode())
            visited.clear()

    for phase, (holder, name) in PHASES.items():
        if phase != "migration" or world.format == 1:
            mark(phase, holder, name)
    visited, visit = [], commit.TextPass._visit
    commit.TextPass._visit = lambda self, file: (visit(self, file), visited.append(file.path))
    drain(world.run(IndexRequest((str(world.docs),))), note)
    signal.setitimer(signal.ITIMER_REAL, 0)


def attempt(world: World, target: str, delay: float) -> tuple[str | None, list[str]]:
    """Where the run was killed, or None if it ended first, and the files that it had committed."""
    reader, writer = os.pipe()
    with mmap.mmap(-1, 1) as place:
        if not (child := os.fork()):
            try:
                doomed_run(world, target, delay, place, writer)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        os.close(writer)
        with open(reader) as receipts:
            committed = receipts.read().splitlines()
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGALRM), f"the run ended with {code}"
        return PLACES[place[0]] if code else None, committed


def soak(folder: Path, kills: int, seed: int) -> Counter[str]:
    chance = random.Random(seed)
    world = World(folder, chance)
    gc.freeze()
    spans = dict.fromkeys(PHASES, 0.05) | {"migration": 0.01}
    landed = Counter[str]()
    while landed.total() < kills:
        world.start_at_format_1()
        end = min(kills, landed.total() + KILLS_A_LIFE)
        while landed.total() < end:
            if world.format == 1 and chance.random() < 0.85:
                target = "migration"
            else:
                (target,) = chance.choices(list(PHASES)[1:], weights=(4, 2, 4, 1))
                world.change_files()
            place, committed = attempt(world, target, chance.uniform(1e-5, spans[target]))
            # The span settles where one kill in five comes too late, so kills cover the phase to its end.
            spans[target] = min(spans[target] * (1.05 if place == target else 0.82), 2)
            world.check(committed)
            if place:
                landed[place] += 1
        world.check_against_a_fresh_index()
        print(f"{landed.total()} kills", file=sys.stderr)
    return landed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Kill index runs, and check the index after each.")
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    scratch = Path(tempfile.mkdtemp(prefix="ragctl-soak-")).resolve()
    print(f"Working in {scratch}", file=sys.stderr)
    landed = soak(scratch, options.kills, options.seed)
    shutil.rmtree(scratch)
    where = ", ".join(f"{place} {landed[place]}" for place in PLACES)
    print(f"{landed.total()} kills, no fault ({where}); {sum(os.times()[:4]):.0f} CPU seconds")
