"""One module for each thing that a user does. They join the stages, and print nothing."""
