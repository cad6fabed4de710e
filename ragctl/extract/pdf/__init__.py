"""Printed pages back into structure. Only the worker process imports this, and with it PDFium.

PDFium or OCR -> `Page` (spans and rules) -> less its furniture -> tables and paragraphs -> blocks.
"""
