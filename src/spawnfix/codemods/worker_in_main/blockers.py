"""Every reason for which a strategy can refuse, with the sentence that says so."""

import ast
from enum import Enum

from spawnfix.syntax.nodes import where


class Reason(Enum):
    # No process that starts afresh can do it.
    UNPICKLABLE = (
        "`{name}` ({place}) holds {detail}, which cannot be sent to a new process: make it inside the worker instead."
    )
    IPYTHON = (
        "`{name}` uses IPython syntax ({place}), which a new process does not have: write that line in plain Python."
    )
    POOL_FIRST = "`{name}` ({place}) is bound after the pool has started its processes: make the pool later."
    # A move would change the program.
    REDEFINED = (
        "`{name}` ({place}) has more than one definition that the same code can use: give each a name of its own."
    )
    NEEDS_VALUE = (
        "`{name}` ({place}) needs {detail} as it is defined, which a module would not have or would do again: "
        "read it inside a function instead."
    )
    IN_LOOP = "`{name}` ({place}) is defined in a loop: define it once, above the loop."
    REBOUND = (
        "`{name}` is rebound ({place}) while the notebook itself runs code that needs it, and a module would keep "
        "a copy of its own: pass it as an argument instead."
    )
    CHANGED = (
        "`{name}` is changed after its definition ({place}), which a new process would not see: "
        "put that into the definition, or into a variable."
    )
    CLOSURE = (
        "`{name}` ({place}) holds a lambda, a nested function or a module, which pickle refuses: "
        "use a plain `def` or `import`."
    )
    UNKNOWN = "`{name}` ({place}) depends on {detail}, which a module would not share: import or pass what it needs."
    IMPORT_ORDER = "`{name}` can only be imported after {place}, below code that would move: import it further up."
    JOBLIB = (
        "`{name}` also goes to {detail} ({place}), whose workers would keep an old copy of a module: "
        "use one kind of pool for it."
    )
    # The strategy does not fit.
    PLATFORM = "Fork is not safe on {detail}: use another strategy."
    POISONED = (
        "`{name}` ({place}) starts {detail} in the notebook, which a forked child cannot use again: "
        "use another strategy."
    )
    FORM = "This launch ({place}) {detail}: use another strategy."


class BlockedError(Exception):
    """Raised by a strategy. The message is one sentence for the user."""

    def __init__(self, reason: Reason, node: ast.AST, name: str = "", detail: str = "") -> None:
        super().__init__(reason.value.format(name=name, place=where(node), detail=detail))
        self.name = name
