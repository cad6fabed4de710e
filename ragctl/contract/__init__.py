"""What every layer agrees on: requests, events, results and errors. Standard library only."""
