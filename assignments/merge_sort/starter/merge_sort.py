def merge_sort(items):
    """Return a new list with the items in ascending order. Equal items keep their order."""
