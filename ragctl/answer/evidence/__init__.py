"""Finds and chooses what an answer may draw on."""
