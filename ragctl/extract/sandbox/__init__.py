"""The worker process that keeps a parser's crash, hang or hunger away from the index run."""
