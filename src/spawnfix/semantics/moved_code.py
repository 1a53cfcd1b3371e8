"""Code that a fix has moved out of a notebook, and that still means the notebook's variables."""

import ast
import re

from spawnfix.project.entry import Entry
from spawnfix.semantics.imports import imported_bindings, resolve_across_imports
from spawnfix.semantics.names import calls_to
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment, live, resolve
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import function_of, outermost_code, source_of, span
from spawnfix.syntax.scopes import Binding, owner_of

RELOAD_COMMENT = "# pick up edits to"
_MODULE_NAME = re.compile(r"_workers(_v\d+)?(_\d+)?$")


@fact
def worker_modules(entry: Entry) -> dict[ast.Call, Module]:
    """Returns the modules that hold code moved out of a notebook, by the call that makes it import them afresh.

    People reload their own modules with the same call, so the module's name or the line's comment must be ours too.
    """
    found: dict[ast.Call, Module] = {}
    if not entry.in_kernel or not entry.main.mentions("modules"):
        return found
    for call in calls_to(entry, "sys.modules.pop"):
        if (name := reloaded_name(call)) and (module := entry.imported(entry.main, name)):
            found[call] = module
    return found


def reloaded_name(pop: ast.Call) -> str | None:
    """Returns the worker module that a call of `sys.modules.pop` names, if a fix wrote that call."""
    match pop.args:
        case [ast.Constant(value=str(name)), _] if not outermost_code(pop):
            rest_of_line = source_of(pop).text[span(pop)[1] :].partition("\n")[0]
            if _MODULE_NAME.search(name) or RELOAD_COMMENT in rest_of_line:
                return name
    return None


def has_unseen_callers(entry: Entry, node: ast.AST) -> bool:
    """Tells whether the node is in a neighbouring file, which other programs may import too."""
    module = module_of(node)
    if module in entry.project.own_modules:
        return False
    return module not in worker_modules(entry.notebook or entry).values()


def look_up(entry: Entry, name: ast.Name, at: Moment) -> list[Binding]:
    """Works like `resolve`, but gives a function in a worker module the globals that the notebook has for it."""
    own = resolve(name, at)
    if module_of(name) not in worker_modules(entry).values() or function_of(name) is None:
        return own
    if owner_of(name).parent is not None or (at is not None and module_of(at) is not entry.main):
        return own
    notebook = entry.main.index.globals
    theirs = live(notebook, name.id, at)
    if all(binding.is_outer_write for binding in own):
        return theirs + own
    imports = [binding for binding in notebook.all(name.id) if binding.kind == "import"]
    taken = [binding for binding in imports if imported_bindings(entry, binding) == own]
    if not taken:
        return own
    rebound = [binding for binding in theirs if binding not in taken and binding.position > taken[0].position]
    return rebound or own


def bindings_behind(entry: Entry, node: ast.AST, at: Moment = None) -> list[Binding]:
    """Returns the bindings that a name or `neighbour.name` means, through imports and for moved code."""
    if not isinstance(node, ast.Name) or not worker_modules(entry):
        return resolve_across_imports(entry, node, at)
    found = []
    for binding in look_up(entry, node, at):
        found += imported_bindings(entry, binding) or [binding]
    return found or resolve_across_imports(entry, node, at)
