"""Reading and writing what people save: text, dates, tables and notebook cells.

Knows of no stage.
"""
