"""The read route: the generator reads the evidence, and what it writes is checked and cited."""
