"""Runs untrusted code in a confined process, and offers it as a module-like proxy.

`entry` and all that it imports also run in that process, so they import nothing but the standard
library and each other. For the same reason this file imports nothing.
"""
