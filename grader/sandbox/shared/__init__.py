"""What else runs on both sides of the boundary."""
