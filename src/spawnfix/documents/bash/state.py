"""What a shell knows at one point of a script: its variables, its arguments and its folder."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass, field, replace

from spawnfix.documents.bash.values import HOLE, OWN_FOLDER, START, UNKNOWN, Value, computed, joined

Items = tuple[Value, ...]
"""These are the items of an array. Any other variable has one."""

_LONGEST_VALUE = 20_000
_MOST_ITEMS = 1_000


@dataclass
class State:
    variables: dict[str, Items] = field(default_factory=dict)
    """A variable that is not in here has whatever the environment gives it."""
    arguments: Items | None = None
    """These are a function's. Those of the script itself are not known."""
    folder: str = START
    has_exited: bool = False

    def copy(self) -> State:
        return replace(self, variables=dict(self.variables))

    def assign(self, name: str, items: Items) -> None:
        if len(items) > _MOST_ITEMS or sum(len(item.text) for item in items) > _LONGEST_VALUE:
            items = (UNKNOWN,)
        self.variables[name] = items

    def path_to(self, target: str) -> str:
        path = target if target.startswith(("/", "~", HOLE)) else f"{self.folder}/{target}"
        head = path[: len(START)]
        if HOLE in path or head not in (START, OWN_FOLDER):
            return HOLE if HOLE in path else path
        return f"{head}/{posixpath.normpath('.' + path[len(head) :])}".removesuffix("/.")

    def move(self, command: str, target: str | None) -> None:
        """Carries out `cd`, `pushd` or `popd`. The folders to return to are variables, as they are in the shell."""
        here = computed(self.folder)
        stack = self.variables.get("DIRSTACK", ())
        if command == "popd":
            self.folder = stack[0].text if stack and not target else HOLE
        elif target == "-":
            self.folder = joined(self.variables.get("OLDPWD", (UNKNOWN,))).text
        else:
            self.folder = self.path_to(target or HOLE)
        self.assign("OLDPWD", (here,))
        if command != "cd":
            self.assign("DIRSTACK", (here, *stack) if command == "pushd" else stack[1:])

    def become_one_of(self, states: list[State]) -> None:
        """Keeps what all the branches that go on agree on."""
        first, *others = [state for state in states if not state.has_exited] or states
        self.has_exited = first.has_exited
        variables = dict(first.variables)
        for other in others:
            for name in variables.keys() | other.variables.keys():
                variables[name] = _common(variables.get(name), other.variables.get(name))
        self.variables = variables
        self.arguments = first.arguments if all(other.arguments == first.arguments for other in others) else (UNKNOWN,)
        self.folder = first.folder if all(other.folder == first.folder for other in others) else HOLE


def _common(one: Items | None, other: Items | None) -> Items:
    """Returns the start that two values share, and then a hole. So a command survives options that a branch adds."""
    if one is None or other is None:
        return (UNKNOWN,)
    if one is other or one == other:
        return one
    if len(one) != 1 or len(other) != 1:
        return (*one[: _shared(one, other)], UNKNOWN)
    head = Value(one[0].pieces[: _shared(one[0].pieces, other[0].pieces)])
    rests = [items[0].text[len(head.text) :] for items in (one, other)]
    starts_a_word = bool(head.text) and all(not rest[:1].strip() for rest in rests)
    return (joined([head, UNKNOWN], " " if starts_a_word else ""),)


def _shared(one: tuple[object, ...], other: tuple[object, ...]) -> int:
    count = 0
    while count < min(len(one), len(other)) and one[count] == other[count]:
        count += 1
    return count
