def missing_letters(a_string):
    letters = []
    for code in range(26):
        letters.append(chr(ord("a") + code))
    for i in range(len(a_string)):
        try:
            letters.pop(letters.index(a_string[i]))
        except ValueError:
            continue
    result = ""
    for i in range(len(letters)):
        longer = result + letters[i]
        result = longer
    return result
