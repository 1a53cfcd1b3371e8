"""Everything that can be reached in a graph, remembered for each node on the way."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

_Node = TypeVar("_Node", bound=Hashable)
_Item = TypeVar("_Item", bound=Hashable)


def gather(
    root: _Node,
    expand: Callable[[_Node], tuple[Iterable[_Item], Iterable[_Node]]],
    known: dict[_Node, frozenset[_Item]],
) -> frozenset[_Item]:
    """The items of a node and of all nodes behind it. `expand` gives a node's own items and its successors.

    This is Tarjan's algorithm without recursion: variables form cycles, and chains as long as a notebook.
    """
    order: dict[_Node, int] = {}
    lowest: dict[_Node, int] = {}
    items: dict[_Node, set[_Item]] = {}
    unfinished: list[_Node] = []
    path: list[tuple[_Node, Iterator[_Node]]] = []

    def enter(node: _Node) -> None:
        own, successors = expand(node)
        order[node] = lowest[node] = len(order)
        items[node] = set(own)
        unfinished.append(node)
        path.append((node, iter(successors)))

    if root not in known:
        enter(root)
    while path:
        node, successors = path[-1]
        for successor in successors:
            if successor in known:
                items[node] |= known[successor]
            elif successor in order:
                lowest[node] = min(lowest[node], order[successor])
            else:
                enter(successor)
                break
        else:
            path.pop()
            if lowest[node] == order[node]:
                result = frozenset(items[node])
                while node not in known:
                    known[unfinished.pop()] = result
            if path:
                outer = path[-1][0]
                lowest[outer] = min(lowest[outer], lowest[node])
                items[outer] |= items[node]
    return known[root]
