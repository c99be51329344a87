"""`runs`: whole programs. Only `python.py` knows a language."""
