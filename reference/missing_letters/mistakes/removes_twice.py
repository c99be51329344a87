# hint: The second time that a letter comes up, it is no longer in the list. Check before you remove it.
def missing_letters(a_string):
    letters = list("abcdefghijklmnopqrstuvwxyz")
    for character in a_string:
        if character != " ":
            letters.remove(character)
    missing = ""
    for letter in letters:
        missing += letter
    return missing
