"""Every reason for which a strategy can refuse. `node` is the place that the sentence names."""

import ast

from spawnfix.cures.remedy import Blocker
from spawnfix.processes.gaps.gap import Gap
from spawnfix.syntax.nodes import where


def _about(name: str, node: ast.AST, predicate: str, advice: str) -> Blocker:
    return Blocker(f"`{name}` ({where(node)}) {predicate}", advice=advice, name=name)


# No process that starts afresh can do it.


def unpicklable(name: str, node: ast.AST, what: str) -> Blocker:
    predicate = f"holds {what}, which cannot be sent to a new process"
    return _about(name, node, predicate, "make it inside the worker instead")


def ipython_syntax(name: str, node: ast.AST) -> Blocker:
    cause = f"`{name}` uses IPython syntax ({where(node)}), which a new process does not have"
    return Blocker(cause, advice="write that line in plain Python", name=name)


def bound_after_pool(name: str, node: ast.AST) -> Blocker:
    return _about(name, node, "is bound after the pool has started its processes", "make the pool later")


# A move would change the program.


def redefined(name: str, node: ast.AST) -> Blocker:
    return _about(name, node, "has more than one definition that the same code can use", "give each a name of its own")


def needed_to_define(name: str, node: ast.AST, what: str) -> Blocker:
    predicate = f"needs {what} as it is defined, which a module would not have or would do again"
    return _about(name, node, predicate, "read it inside a function instead")


def defined_in_loop(name: str, node: ast.AST) -> Blocker:
    return _about(name, node, "is defined in a loop", "define it once, above the loop")


def rebound(name: str, node: ast.AST) -> Blocker:
    cause = (
        f"`{name}` is rebound ({where(node)}) while the notebook itself runs code that needs it, "
        "and a module would keep a copy of its own"
    )
    return Blocker(cause, advice="pass it as an argument instead", name=name)


def changed(name: str, node: ast.AST) -> Blocker:
    cause = f"`{name}` is changed after its definition ({where(node)}), which a new process would not see"
    return Blocker(cause, advice="put that into the definition, or into a variable", name=name)


def holds_closure(name: str, node: ast.AST) -> Blocker:
    predicate = "holds a lambda, a nested function or a module, which pickle refuses"
    return _about(name, node, predicate, "use a plain `def` or `import`")


def refused_by_pickle(name: str, node: ast.AST, what: str) -> Blocker:
    return _about(name, node, f"holds {what}, which pickle refuses", "make that in the worker")


def depends_on(name: str, node: ast.AST, what: str) -> Blocker:
    return _about(name, node, f"depends on {what}, which a module would not share", "import or pass what it needs")


def imported_too_late(name: str, node: ast.AST) -> Blocker:
    cause = f"`{name}` can only be imported after {where(node)}, below code that would move"
    return Blocker(cause, advice="import it further up", name=name)


def also_sent_by_value(name: str, node: ast.AST, library: str) -> Blocker:
    cause = f"`{name}` also goes to {library} ({where(node)}), whose workers would keep an old copy of a module"
    return Blocker(cause, advice="use one kind of pool for it", name=name)


def left_in_cell(name: str, node: ast.AST) -> Blocker:
    cause = f"the code that reads `{name}` ({where(node)}) would stay in its cell, and dill sends no globals"
    return Blocker(cause, advice="use another strategy", name=name)


def known_by_name(name: str, node: ast.AST) -> Blocker:
    cause = (
        f"`{name}` also goes to `datasets` ({where(node)}), whose cache would miss every edit to a module's function"
    )
    return Blocker(cause, advice="use another strategy", name=name)


def registers_itself(name: str, node: ast.AST) -> Blocker:
    return _about(name, node, "registers itself, which each child would do again", "register it in a line of its own")


# A move would work, but is not the one that an author would make.


def would_move_setting(name: str, node: ast.AST) -> Blocker:
    return _about(name, node, "is a setting that a definition needs, and would have to leave its cell", "")


def would_leave_section(name: str, node: ast.AST) -> Blocker:
    return _about(name, node, "would have to leave its section", "")


# An earlier move is in the way.


def overwritten(gap: Gap) -> Blocker:
    cause = f"The children use the value at {where(gap.elsewhere[0].node)}"
    return Blocker(cause, advice=f"set `{gap.name}` there, and take it out here", name=gap.name)
