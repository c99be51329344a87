# file: test_lab.py
def test_importing_prints_nothing(capsys):
    import lab
    assert capsys.readouterr().out == ""

def test_twice():
    from lab import twice
    assert twice(2) == 4

# reference
def twice(n):
    return 2 * n
if __name__ == "__main__":
    print(twice(1))

# changed: unguarded
print(twice(1))
