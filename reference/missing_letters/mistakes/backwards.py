# hint: You put each letter in front of the others. Add it at the end.
def missing_letters(a_string):
    letters = list("abcdefghijklmnopqrstuvwxyz")
    for character in a_string:
        if character in letters:
            letters.remove(character)
    missing = ""
    for letter in letters:
        missing = letter + missing
    return missing
