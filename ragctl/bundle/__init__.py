"""One verifiable file that carries models, an index and ragctl itself to a machine with no network."""
