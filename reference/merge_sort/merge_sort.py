def merge_sort(items):
    """Return a new list with the items in ascending order. Equal items keep their order."""
    if not items[1:]:
        return list(items)
    middle = len(items) >> 1
    left, right = merge_sort(items[:middle]), merge_sort(items[middle:])
    merged = []
    while left and right:
        merged.append(right.pop(0) if right[0] < left[0] else left.pop(0))
    return merged + left + right
