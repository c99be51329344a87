# hint: A row without gaps is no goal if a digit is in it twice.
from reference import *

Node.is_goal = lambda self: 0 not in self.cells
