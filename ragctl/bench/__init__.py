"""Benchmarks of quality and speed. They go through the code that users run."""
