"""Continuous batching: decoding is bound by memory, so one pass over the weights serves every waiting sequence.

There is no scheduler's thread. Whoever wants a step while none is running takes it for all who wait.
Sequences join and leave between any two steps, and prompts are read beside them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from threading import Condition
from weakref import WeakValueDictionary

from ragctl.runtime.generation.engine import Logits

# Given neighbouring slots, how many tokens each holds, and each one's new tokens.
Run = Callable[[range, Sequence[int], Sequence[Sequence[int]]], Logits]

_PATIENCE_S = 0.005  # for those of the last step to pick their next tokens; who is late is not awaited again


@dataclass
class _Step:
    held: int
    token: int
    logits: Logits | None = None


class StepBatcher:
    def __init__(self, slots: int) -> None:
        self._slots = range(slots)
        self._changed = Condition()
        self._owners: WeakValueDictionary[int, object] = WeakValueDictionary()
        self._waiting: dict[int, _Step] = {}
        self._expected: set[int] = set()
        self._running: list[range] = []
        self._is_led = False

    @property
    def has_company(self) -> bool:
        return len(self._owners) > 1

    def join(self, owner: object) -> int:
        """The lowest free slot, which is the owner's until it leaves or is collected."""
        with self._changed:
            for slot in self._slots:
                if slot not in self._owners and not any(slot in batch for batch in self._running):
                    self._owners[slot] = owner
                    return slot
        raise LookupError("no slot is free")

    def leave(self, slot: int) -> None:
        with self._changed:
            del self._owners[slot]
            self._waiting.pop(slot, None)
            self.excuse(slot)

    def excuse(self, slot: int) -> None:
        """The next step is not to wait for it."""
        with self._changed:
            self._expected.discard(slot)
            self._changed.notify_all()

    def step(self, slot: int, held: int, token: int, run: Run) -> Logits:
        mine = _Step(held, token)
        with self._changed:
            self._waiting[slot] = mine
            self._changed.notify_all()
            self._changed.wait_for(lambda: mine.logits is not None or not self._is_led)
            if mine.logits is not None:
                return mine.logits
            self._is_led = True
        try:
            self._lead(run)
        finally:
            with self._changed:
                # After a failure the others are still waiting, and the next of them leads.
                self._waiting.pop(slot, None)
                self._running, self._is_led = [], False
                self._changed.notify_all()
        assert mine.logits is not None
        return mine.logits

    def _lead(self, run: Run) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._expected <= self._waiting.keys(), _PATIENCE_S)
            steps = dict(self._waiting)
            self._running = list(self._batches(sorted(steps)))
        results: dict[int, Logits] = {}
        for batch in self._running:
            rows = [steps.get(slot, _Step(0, 0)) for slot in batch]
            logits = run(batch, [row.held for row in rows], [[row.token] for row in rows])
            results |= dict(zip(batch, logits, strict=True))
        with self._changed:
            self._expected = steps.keys() & self._owners.keys()
            for slot, step in steps.items():
                step.logits = results[slot]
                self._waiting.pop(slot, None)

    def _batches(self, slots: Sequence[int]) -> Iterator[range]:
        """A batch may run over a free slot, but not over one whose owner is busy with something else."""
        start, stop = slots[0], slots[0] + 1
        for slot in slots[1:]:
            if any(between in self._owners for between in range(stop, slot)):
                yield range(start, stop)
                start = slot
            stop = slot + 1
        yield range(start, stop)
