# hint: You remove from the list while looping over it, which skips the next letter. Loop over the text.
def missing_letters(a_string):
    letters = list("abcdefghijklmnopqrstuvwxyz")
    for letter in letters:
        if letter in a_string:
            letters.remove(letter)
    missing = ""
    for letter in letters:
        missing += letter
    return missing
