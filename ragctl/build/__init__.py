"""Making models: download, quantize, write the graph, install."""

from ragctl.build.builder import build_model

__all__ = ["build_model"]
