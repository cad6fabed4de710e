"""Choices that are made by timing the candidates on this machine."""
