# hint: You print the list itself. Join its characters into one word.
from reference import *

def permute(a, length, curr):
    if curr == length:
        print(a)
    for i in range(curr, length):
        a[curr], a[i] = a[i], a[curr]
        permute(a, length, curr + 1)
        a[curr], a[i] = a[i], a[curr]
