def missing_letters(a_string):
    """Return the letters from a to z that a_string lacks, in order, as one string."""
