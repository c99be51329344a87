"""A Jupyter notebook, made into one Python file with the same effect."""
