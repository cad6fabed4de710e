"""Decides whether the evidence bears out what the generator wrote."""
