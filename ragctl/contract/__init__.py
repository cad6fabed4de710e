"""What every layer agrees on: requests, events, results and errors. Standard library only."""

VERSION = "0.3.0"
