"""The whole term: in the terminal, as pages and as JSON."""
