"""Grids of cells as records. Every table of every format is read here.

regions      cuts a grid into its tables
headers      finds a table's title and column names
orientation  turns the tables whose records were written as columns
values       reads what one cell may be
columns      settles each column's type, and with it its cells
summaries    finds the totals, and the other rows that are not data
records      makes typed records of the rows
blocks       makes a block of each record
objects      does so for the arrays of JSON and YAML
"""

from ragctl.extract.structure.tables.blocks import table_blocks
from ragctl.extract.structure.tables.grid import Row, Typed, merged_down

__all__ = ["Row", "Typed", "merged_down", "table_blocks"]
