# hint: You skip a character that equals a[curr], but not one that you have already tried in that position.
from reference import *

def permute_unique(a, length, curr):
    if curr == length:
        print("".join(a))
    for i in range(curr, length):
        if i == curr or a[i] != a[curr]:
            a[curr], a[i] = a[i], a[curr]
            permute_unique(a, length, curr + 1)
            a[curr], a[i] = a[i], a[curr]
