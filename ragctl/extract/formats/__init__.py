"""One file for each format. A file registers its readers, and imports their library on first use."""
