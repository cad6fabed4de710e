"""Making models: download, quantize, write the graph, install."""
