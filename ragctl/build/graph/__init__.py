"""Writing ONNX graphs, whatever the architecture."""
