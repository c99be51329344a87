"""What the languages that are written like C have in common."""
