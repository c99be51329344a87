from collections import deque
from reference import *

def search(node, take):
    frontier = deque([node])
    while frontier:
        node = take(frontier)
        if node.is_goal():
            return node
        frontier.extend(node.children())

def depth_first(node):
    return search(node, deque.pop)

def breadth_first(node):
    return search(node, deque.popleft)
