title: Missing letters
files: [missing_letters.py]
mutants_killed: 95
rubric:
  - name: missing_letters
    points: 6
    requires: [algorithm]
    calls: |
      missing_letters("")
      missing_letters("abc")
      missing_letters("zz")
      missing_letters("a b")
      missing_letters("the quick brown fox jumps over the lazy dog")
      missing_letters("the quick brown fox jumped over the lazy dog")
    generate: missing_letters(text("abcdefghijklmnopqrstuvwxyz ", max_size=40))
    hidden:
      calls: |
        missing_letters("   ")
        missing_letters("mississippi river")
    hint: What happens when the character is a space, or a letter that you have taken out already?
  - name: algorithm
    points: 2
    rules:
      missing_letters: {require: [list building, list removal in for]}
    hint: Start from a list of all 26 letters, and take letters out of it in a for loop over the text.
  - name: merge loop
    points: 2
    requires: [algorithm]
    rules:
      missing_letters: {require: [accumulation in for after list removal]}
    hint: Start from an empty string, and add the letters that are left to it in a second for loop.
