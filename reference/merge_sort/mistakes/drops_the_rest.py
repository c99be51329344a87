# hint: When one half runs out, the items left in the other are lost. Add them to the result.
def merge_sort(items):
    if len(items) < 2:
        return list(items)
    left, right = merge_sort(items[:len(items) // 2]), merge_sort(items[len(items) // 2:])
    merged = []
    while left and right:
        merged.append(left.pop(0) if left[0] <= right[0] else right.pop(0))
    return merged
