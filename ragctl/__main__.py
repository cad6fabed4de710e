"""`python -m ragctl`, for where the scripts folder is not on the PATH."""

from ragctl.cli import main

main()
