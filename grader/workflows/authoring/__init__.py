"""What authors do with a lab: start it, test it, and release it."""
