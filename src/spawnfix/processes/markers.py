"""How the code of an earlier fix is known again. Users store that code, so a marker can never be dropped."""

import ast

from spawnfix.project.entry import Entry
from spawnfix.semantics.moved_code import worker_modules
from spawnfix.semantics.names import imported_bindings
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Definition, ancestors, last_word, text

# Keys in a process's `_config`. Each is a phrase that no other code would use, so it also marks the code that sets it.
VARIABLES_KEY = "notebook variables for "
"""Followed by the name of the worker module."""
SETTINGS_KEY = "notebook settings"
ENVIRON_KEY = "launch environ"
GLOBALS_KEY = "inherited globals"


def is_machinery(entry: Entry, node: ast.AST) -> bool:
    """Tells whether this defines a worker module's `share`, or a notebook's `inherit`."""
    if not isinstance(node, Definition) or not node.name.startswith(("share", "inherit")):
        return False
    module = module_of(node)
    if module.in_kernel:
        return any(text(store) == "reduction.dump" and node in ancestors(store) for store in module.index.stores)
    is_ours = module in worker_modules(entry).values()
    return is_ours and any(node in ancestors(store) for store in _config_stores(module, VARIABLES_KEY))


def carries_settings(module: Module) -> bool:
    return bool(_config_stores(module, SETTINGS_KEY))


def copies_tensors(module: Module) -> bool:
    return any(text(store).endswith("ForkingPickler.reducer_override") for store in module.index.stores)


def torchrun_name(entry: Entry) -> str | None:
    """Returns the name by which a notebook calls the `torchrun` function of one of its worker modules."""
    modules = worker_modules(entry).values()
    for binding in entry.main.index.imports:
        if binding.name.startswith("torchrun"):
            for behind in imported_bindings(entry, binding):
                if module_of(behind.node) in modules and "torch.distributed.run" in text(behind.node):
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
    code = text(statement)
    return code.startswith("def free_port():") and code.endswith("return sock.getsockname()[1]")


def _config_stores(module: Module, key: str) -> list[ast.Subscript]:
    """Returns the places that set `_config[key]`."""
    found = []
    for store in module.index.stores:
        if isinstance(store, ast.Subscript) and last_word(store.value) == "_config" and key in text(store.slice):
            found.append(store)
    return found
