def merge(a, b):
    sorted, i, j = [], 0, 0
    while i < len(a) or j < len(b):
        if j == len(b) or (i < len(a) and (a[i] < b[j] or a[i] == b[j])):
            sorted.append(a[i])
            i += 1
        else:
            sorted.append(b[j])
            j += 1
    return sorted

def merge_sort(items):
    half = len(items) // 2
    return merge(merge_sort(items[:half]), merge_sort(items[half:])) if half else items[:]
