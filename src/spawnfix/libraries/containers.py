"""The methods by which Python's containers change in place."""

ADDERS = frozenset({"append", "appendleft", "extend", "extendleft", "insert", "add", "update", "setdefault"})
"""These keep what they are given."""

MUTATORS = ADDERS | {
    *("pop", "popitem", "popleft", "remove", "discard", "clear", "sort", "reverse", "rotate", "move_to_end"),
    *("difference_update", "intersection_update", "symmetric_difference_update"),
}
