import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ragctl.build.autotune.batch_size import fastest_size
from ragctl.runtime.encoders.batcher import Batcher


def queue_behind_one_batch(size, requests):
    """The batches that `requests` are run in, when all arrive while the only worker is busy."""
    batches, busy, release = [], threading.Event(), threading.Event()

    def run(batch):
        busy.set()
        release.wait()
        batches.append("".join(batch))
        return [item.upper() for item in batch]

    batcher = Batcher(run, size, workers=1)
    with ThreadPoolExecutor(len(requests) + 1) as callers:
        callers.submit(batcher.map, "-")
        busy.wait()
        results = []
        for request in requests:
            results.append(callers.submit(batcher.map, request))
            while len(batcher._callers) < len(results):
                time.sleep(0.001)
        release.set()
    assert ["".join(result.result()) for result in results] == [request.upper() for request in requests]
    return batches[1:]


def test_waiting_callers_share_batches_up_to_the_size():
    assert queue_behind_one_batch(4, ["abc", "x", "pq"]) == ["axpb", "qc"]


def test_a_short_request_does_not_wait_for_a_long_one():
    assert queue_behind_one_batch(1, ["abcd", "x"]) == ["a", "x", "b", "c", "d"]


def test_a_failure_reaches_its_caller_and_spares_the_next():
    batcher = Batcher(lambda batch: [1 / item for item in batch], 1, workers=2)
    with pytest.raises(ZeroDivisionError):
        batcher.map([1, 0, 2])
    assert batcher.map([2, 4]) == [0.5, 0.25]
    assert batcher.map([]) == []


@pytest.mark.parametrize(
    ("seconds_for", "size"),
    [
        (lambda size: 0.001 * size, 1),
        (lambda size: 0.001 * max(size, 8), 8),
        (lambda size: 0.3 + 0.01 * size, 16),  # larger is faster still, but would hold up other callers
    ],
)
def test_the_batch_size_is_the_smallest_of_the_fastest(seconds_for, size):
    assert fastest_size(seconds_for) == size
