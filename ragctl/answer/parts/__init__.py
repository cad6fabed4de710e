"""Questions with several parts. Each is decided as a question of its own, while the one before it is written."""
