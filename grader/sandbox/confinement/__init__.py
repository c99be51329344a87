"""What the operating system is asked to enforce."""
