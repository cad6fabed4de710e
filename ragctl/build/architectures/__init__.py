"""One file for each family of checkpoints that ragctl writes a graph for."""
