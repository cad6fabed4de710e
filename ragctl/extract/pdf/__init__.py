"""Printed pages back into text. Only the worker process imports this, and with it PDFium."""
