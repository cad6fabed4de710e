"""Running a generator: its chat template, its engines and their KV caches."""
