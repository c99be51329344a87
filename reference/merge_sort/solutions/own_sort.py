def sort(items, low, high):
    if high - low > 1:
        middle = (low + high) // 2
        sort(items, low, middle)
        sort(items, middle, high)
        left, right = items[low:middle], items[middle:high]
        for k in range(low, high):
            items[k] = (left if left and (not right or left[0] <= right[0]) else right).pop(0)

def merge_sort(items):
    copy = list(items)
    sort(copy, 0, len(copy))
    return copy
