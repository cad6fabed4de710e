"""What all generators share: one description of a layer, and the graph and the calibration made from it."""
