# hint: Your drawing is upside down. The last item of the tuple belongs on the top line.
from reference import *

def show(queens):
    return "\n".join("* " * q + "X " + "* " * (len(queens) - q - 1) for q in queens)
