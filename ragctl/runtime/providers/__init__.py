"""Where a model runs: execution providers, their devices, and the sessions opened on them."""
