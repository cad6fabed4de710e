"""Markdown as people see it once it is rendered, with the lines that each part came from."""
