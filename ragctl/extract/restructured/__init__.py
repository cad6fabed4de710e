"""reStructuredText, by way of docutils."""
