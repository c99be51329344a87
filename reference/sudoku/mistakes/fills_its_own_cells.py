# hint: find_spot_for changes the node's own cells. Work on a copy.
from reference import *

def find_spot_for(self, value):
    if 0 not in self.cells:
        return []
    self.cells[self.cells.index(0)] = value
    return self.cells

Node.find_spot_for = find_spot_for
