import string

def without(letters, character):
    return [letter for letter in letters if letter != character]

def glue(letters):
    text = ""
    for letter in letters:
        text = f"{text}{letter}"
    return text

def missing_letters(a_string):
    (*letters,) = string.ascii_lowercase
    for character in a_string:
        letters = without(letters, character)
    return glue(letters)
