"""Word processors' files. Each reader gives paragraphs and grids, and `flow` makes blocks of them."""
