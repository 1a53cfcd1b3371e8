"""How the code of an earlier fix is known again. Users store that code, so a marker can never be dropped."""

import ast
import re

from spawnfix.analysis.program import Program, fact
from spawnfix.semantics.names import imported_bindings
from spawnfix.syntax.nodes import Definition, ancestors, outermost_code, program_of, source_of, span, text

# Keys in a process's `_config`. Each is a phrase that no other code would use, so it also marks the code that sets it.
VARIABLES_KEY = "notebook variables for "
"""Followed by the name of the worker module."""
SETTINGS_KEY = "notebook settings"
ENVIRON_KEY = "launch environ"
GLOBALS_KEY = "inherited globals"

RELOAD_COMMENT = "# pick up edits to"
_MODULE_NAME = re.compile(r"_workers(_v\d+)?(_\d+)?$")


@fact
def worker_modules(notebook: Program) -> dict[ast.Call, Program]:
    """The modules that hold code moved out of this notebook, by the line that makes it import them afresh.

    People reload their own modules with the same call, so the module's name or the line's comment must be ours too.
    """
    found = {}
    for call in notebook.calls_to("sys.modules.pop") if notebook.in_kernel else ():
        match call.args:
            case [ast.Constant(value=str(name)), _] if not outermost_code(call):
                rest_of_line = source_of(call).text[span(call)[1] :].partition("\n")[0]
                is_ours = _MODULE_NAME.search(name) or RELOAD_COMMENT in rest_of_line
                if is_ours and (module := notebook.neighbour(name)):
                    found[call] = module
    return found


def is_machinery(node: ast.AST) -> bool:
    """Whether this defines a worker module's `share`, or a notebook's `inherit`."""
    if not isinstance(node, Definition) or not node.name.startswith(("share", "inherit")):
        return False
    program = program_of(node)
    if program.in_kernel:
        return any(text(store) == "reduction.dump" and node in ancestors(store) for store in program.index.stores)
    is_ours = program in worker_modules(program.project.main).values()
    return is_ours and any(node in ancestors(store) for store in _config_stores(program, VARIABLES_KEY))


def carries_settings(module: Program) -> bool:
    return bool(_config_stores(module, SETTINGS_KEY))


def copies_tensors(module: Program) -> bool:
    return any(text(store).endswith("ForkingPickler.reducer_override") for store in module.index.stores)


def torchrun_name(notebook: Program) -> str | None:
    """How the notebook calls the `torchrun` function of one of its worker modules."""
    modules = worker_modules(notebook).values()
    for binding in (b for b in notebook.index.imports if b.name.startswith("torchrun")):
        for node in (behind.node for behind in imported_bindings(binding)):
            if program_of(node) in modules and "torch.distributed.run" in text(node):
                return binding.name
    return None


@fact
def inherited_calls(script: Program) -> list[ast.Call]:
    """The lines that name variables to a script's `Inherited` class."""
    stores = _config_stores(script, GLOBALS_KEY)
    classes = [outer for store in stores for outer in ancestors(store) if isinstance(outer, ast.ClassDef)]
    return [call for class_ in classes for call in script.index.calls.get(class_.name, ())]


def is_free_port(statement: ast.stmt) -> bool:
    code = text(statement)
    return code.startswith("def free_port():") and code.endswith("return sock.getsockname()[1]")


def _config_stores(program: Program, key: str) -> list[ast.Subscript]:
    """The places that set `_config[key]`."""
    stores = program.index.stores if program.mentions(key) else ()
    return [
        store
        for store in stores
        if isinstance(store, ast.Subscript)
        and getattr(store.value, "attr", "") == "_config"
        and key in text(store.slice)
    ]
