with open(0) as typed:
    print(typed.read().split())
