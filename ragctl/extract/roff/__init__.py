"""Man pages as source. No maintained Python library parses roff, and users may have no groff."""
