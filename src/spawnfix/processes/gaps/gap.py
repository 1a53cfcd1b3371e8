"""Something that a forked child would have, and that this child lacks."""

import ast
from dataclasses import dataclass
from enum import Enum, auto

from spawnfix.processes.launches import Launch, Run
from spawnfix.semantics.writes import Write
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import is_definition
from spawnfix.syntax.scopes import Binding


class Lack(Enum):
    CODE = auto()
    """A function or a class is sent by name, and the child cannot import it."""
    MISSING = auto()
    """The child reads a global that it does not have."""
    STALE = auto()
    """The child reads a global, or a part of one, and gets the value from before the parent changed it."""
    UNSHARED = auto()
    """The child makes a queue or a lock of its own, where it was meant to have the parent's."""
    REDEFINED = auto()
    """The child imports the whole script, so it finds what the parent makes of a name only after the launch."""
    LOCK = auto()
    """A queue or a lock was made for forked children, and cannot be sent to these."""
    LIBRARY_STATE = auto()
    """The parent has set a seed or another setting inside a library."""
    NEIGHBOUR = auto()
    """The parent has changed one of the user's other modules, and the child imports that as it was."""
    MOCK = auto()
    """A test has patched something, and the child imports the real one."""
    RECOMPUTED = auto()
    """The child computes a global anew as it imports the script, and gets another value."""
    DOUBLED = auto()
    """The child makes an object as it imports the script, and is sent the parent's too, so that one becomes two."""
    ARGUMENT = auto()
    """An argument arrives otherwise than in a forked child, as a tensor does, which torch shares."""
    OVERWRITTEN = auto()
    """The notebook sets a name, and the import of a worker module replaces it before anything has read it."""


@dataclass(frozen=True, eq=False)
class Gap:
    lack: Lack
    name: str
    run: Run
    node: ast.AST
    """The parent gets it here."""
    writes: tuple[Write, ...] = ()
    """The children of a script miss these."""
    read: ast.Name | None = None
    """The children need it here."""
    elsewhere: tuple[Binding, ...] = ()
    """The writes make these assignments in another module."""
    is_doubt: bool = False
    """The writes may go to a store outside the process, where the children find them."""
    is_lesser: bool = False
    """The program may well be right as it is. This makes no finding, but a fix for another gap closes it too."""
    what: str = ""
    """This says what an argument holds, or how a neighbour's global differs."""
    home: Module | None = None
    """One call into this neighbour both opens the gap and launches, so the fault is that module's own."""
    is_held: bool = False
    """The children reach the object through a parameter's default, so a new value of the name would not help."""

    @property
    def is_sent_code(self) -> bool:
        """Whether it is about a function or a class that the children look up by name."""
        if self.lack is Lack.REDEFINED:
            return self.read is None or is_definition(self.node)
        return self.lack is Lack.CODE

    @property
    def launch(self) -> Launch:
        return self.run.launch
