"""Decides what the generator reads, and what of its writing is shown."""
