# hint: After the recursive call, swap the two characters back.
from reference import *

def permute(a, length, curr):
    if curr == length:
        print("".join(a))
    for i in range(curr, length):
        a[curr], a[i] = a[i], a[curr]
        permute(a, length, curr + 1)
