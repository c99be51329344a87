"""`calls` and `generate`."""
