def solve(k, src, dest, temp):
    if k == 1:
        print(1, src, dest)
        return
    solve(k - 1, src, temp, dest)
    print(k, src, dest)
    solve(k - 1, temp, dest, src)
