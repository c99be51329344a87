def missing_letters(a_string):
    """Return the letters from a to z that a_string lacks, in order, as one string."""
    letters = list("abcdefghijklmnopqrstuvwxyz")
    for character in a_string:
        if character in letters:
            letters.remove(character)
    missing = ""
    for letter in letters:
        missing += letter
    return missing
