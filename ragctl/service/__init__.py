"""Carries out requests. It owns what outlives one: loaded models, the thread pool and the open index."""

from ragctl.service.service import Service

__all__ = ["Service"]
