# hint: range(4, 8) stops before 8.
from reference import *

sizes = sizes[sizes.n < 8]
