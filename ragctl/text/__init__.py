"""Plain text: its sentences, its words and their offsets."""
