"""Code of the entry's own module that may run where no call of it is written."""

import ast

from spawnfix.libraries.callbacks import BASES_WITHOUT_HOOKS, CONSTRUCTORS, FIND_CODE_BY_NAME
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import library_bases
from spawnfix.semantics.invocations import invocations
from spawnfix.semantics.names import calls_to
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import class_of_method
from spawnfix.syntax.nodes import Function, call_of, last_word, parent


@fact
def finders_of_code(entry: Entry) -> list[ast.Call]:
    """Returns the calls by which a library gets at the module's functions, through their names or a text."""
    found = [*calls_to(entry, *FIND_CODE_BY_NAME)]
    for call in calls_to(entry, "globals"):
        copy = call_of(parent(call)) if last_word(parent(call)) == "copy" else None
        if isinstance(parent(copy or call), ast.keyword):
            found.append(call)
    return found


def may_run_unseen(entry: Entry, function: Function) -> bool:
    """Tells whether Python or a library may call the function, besides the calls that are known."""
    class_ = class_of_method(function)
    if class_ is None:
        calls = invocations(entry, function)
        return not calls.is_complete or (not calls.found and bool(finders_of_code(entry)))
    if function.name.startswith("__"):
        return function.name not in CONSTRUCTORS
    has_hooks = any(last_word(base) not in BASES_WITHOUT_HOOKS for base in library_bases(entry, class_))
    return not invocations(entry, function).found and (has_hooks or _calls_by_computed_name(entry))


@fact
def _calls_by_computed_name(entry: Entry) -> bool:
    return any(len(call.args) > 1 and not isinstance(call.args[1], ast.Constant) for call in calls_to(entry, "getattr"))
