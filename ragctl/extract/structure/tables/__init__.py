"""Grids of cells as records. Every table of every format is read here.

regions      cuts a grid into its tables
headers      finds a table's title and column names
orientation  turns the tables whose records were written as columns
values       reads the number or date that a cell shows
blocks       makes a block of each record
"""

from ragctl.extract.structure.tables.blocks import table_blocks
from ragctl.extract.structure.tables.grid import Row, Typed

__all__ = ["Row", "Typed", "table_blocks"]
