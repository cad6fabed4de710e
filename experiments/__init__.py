"""Experiments behind the published figures that no user would run. They are not installed with ragctl."""
