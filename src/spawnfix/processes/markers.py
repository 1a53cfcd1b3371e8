"""How the code of an earlier fix is known again. Users store that code, so a marker can never be dropped."""

import ast

from spawnfix.project.entry import Entry
from spawnfix.semantics.imports import imported_bindings
from spawnfix.semantics.moved_code import worker_modules
from spawnfix.syntax.facts import fact
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Definition, ancestors, inside, last_word, start, top_statement, walk
from spawnfix.syntax.scopes import parameters

# Keys in a process's `_config`. Each is a phrase that no other code would use, so it also marks the code that sets it.
VARIABLES_KEY = "notebook variables for "
"""The name of the worker module follows this key."""
SETTINGS_KEY = "notebook settings"
GLOBALS_KEY = "inherited globals"


def is_machinery(entry: Entry, node: ast.AST) -> bool:
    """Tells whether this defines a worker module's `share`, or a notebook's `inherit`."""
    if not isinstance(node, Definition) or not node.name.startswith(("share", "inherit")):
        return False
    module = module_of(node)
    if module.in_kernel:
        marks = _attribute_stores(module, "reduction", "dump")
    elif module in worker_modules(entry).values():
        marks = _config_stores(module, VARIABLES_KEY)
    else:
        return False
    return any(inside(mark, node) for mark in marks)


def inherits_by_machinery(entry: Entry) -> bool:
    """Tells whether a notebook defines the `inherit` function of format 1."""
    return any(is_machinery(entry, statement) for statement in entry.main.index.statements)


def carries_settings(module: Module) -> bool:
    """Tells whether the module holds the class that gives children the notebook's seeds and library settings."""
    return bool(_config_stores(module, SETTINGS_KEY))


@fact
def machinery_in(module: Module) -> list[ast.stmt]:
    """Returns the top-level statements that format 1 has pasted in, in reading order."""
    if not module.mentions("._config", "reduction.dump", "reducer_override"):
        return []
    marks: list[ast.AST] = []
    for key in (VARIABLES_KEY, SETTINGS_KEY, GLOBALS_KEY):
        marks += _config_stores(module, key)
    marks += [call for call in module.index.calls["pop"] if _has_literal(call, VARIABLES_KEY)]
    marks += [mark for mark in _attribute_stores(module, "reduction", "dump") if _is_in(mark, "inherit")]
    definitions = module.index.globals.bindings
    hooks = _attribute_stores(module, "ForkingPickler", "reducer_override")
    if hooks and "_copy_tensors" in definitions:
        marks += [*hooks, definitions["_copy_tensors"][-1].node]
    if carries_settings(module) and "_Settings" in definitions:
        marks.append(definitions["_Settings"][-1].node)
    for statement in module.index.statements:
        if _is_in(statement, "torchrun") and _has_literal(statement, "notebook "):
            marks += [statement, *(guard for guard in module.index.statements if is_main_guard(guard))]
    return sorted(set(map(top_statement, marks)), key=start)


def _is_in(node: ast.AST, name_start: str) -> bool:
    top = top_statement(node)
    return isinstance(top, Definition) and top.name.startswith(name_start)


def torchrun_name(entry: Entry) -> str | None:
    """Returns the name by which a notebook calls the `torchrun` function of one of its worker modules."""
    modules = worker_modules(entry).values()
    for binding in entry.main.index.imports:
        if binding.name.startswith("torchrun"):
            for behind in imported_bindings(entry, binding):
                if module_of(behind.node) in modules and _has_literal(behind.node, "torch.distributed.run"):
                    return binding.name
    return None


@fact
def inherited_calls(entry: Entry) -> list[ast.Call]:
    """Returns the lines that name variables to a script's `Inherited` class."""
    found = []
    for store in _config_stores(entry.main, GLOBALS_KEY):
        for outer in ancestors(store):
            if isinstance(outer, ast.ClassDef):
                found += entry.main.index.calls[outer.name]
    return found


def is_free_port(statement: ast.stmt) -> bool:
    """Tells whether this defines a `free_port()` that returns the port of a socket."""
    if not isinstance(statement, ast.FunctionDef) or statement.name != "free_port" or parameters(statement):
        return False
    last = statement.body[-1]
    while isinstance(last, ast.With):
        last = last.body[-1]
    match last:
        case ast.Return(value=ast.Subscript(value=ast.Call(func=method), slice=ast.Constant(value=1))):
            return last_word(method) == "getsockname"
    return False


def _attribute_stores(module: Module, owner: str, name: str) -> list[ast.expr]:
    """Returns the places that set `owner.name`."""
    found: list[ast.expr] = []
    for store in module.index.stores:
        if last_word(store) == name and last_word(store.value) == owner:
            found.append(store)
    return found


def _config_stores(module: Module, key: str) -> list[ast.expr]:
    """Returns the places that set `_config[key]`."""
    found: list[ast.expr] = []
    for store in module.index.stores:
        if isinstance(store, ast.Subscript) and last_word(store.value) == "_config" and _has_literal(store.slice, key):
            found.append(store)
    return found


def _has_literal(root: ast.AST, value: str) -> bool:
    return any(isinstance(node, ast.Constant) and node.value == value for node in walk(root))
