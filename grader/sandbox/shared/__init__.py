"""What else runs on both sides: taking chance out of a process."""
