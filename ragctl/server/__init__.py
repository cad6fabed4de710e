"""Front ends that keep the service running between requests. They translate, and hold no logic."""

from typing import NamedTuple


class Limits(NamedTuple):
    """How many requests run at once, and how many more may wait. Answers and searches are counted apart."""

    concurrency: int = 4
    queue: int = 16
