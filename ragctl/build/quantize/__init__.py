"""Turning float weights into integers, and the sample inputs that guide it."""
