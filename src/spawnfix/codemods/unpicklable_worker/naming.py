"""Names for lifted code."""

import ast

from spawnfix.editing.style import free_name, is_free
from spawnfix.libraries.workers import NAME_BY_CALLEE, NAME_BY_KEYWORD, WORKER_KEYWORDS
from spawnfix.program import Program
from spawnfix.syntax.closures import binding_of
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Code, Function, ancestors, called_name, parent
from spawnfix.syntax.scopes import BUILTINS, owner_of, scope_of


def global_name(program: Program, code: Code, taken: set[str], *, may_keep: bool) -> str:
    """Returns a top-level name for the code, and adds it to `taken`. With `may_keep`, it can be the code's own."""
    module, binding = module_of(code), binding_of(code)
    if binding and may_keep and binding.name not in taken and is_free_outside(code, binding.name):
        name = binding.name
    else:
        wanted = _candidates(program, code)
        free = [each for each in wanted if each not in taken and is_free(module, each)]
        name = free[0] if free else free_name(module, wanted[0], frozenset(taken))
    taken.add(name)
    return name


def is_free_outside(code: Code, name: str) -> bool:
    """Tells whether a local name could be a global instead."""
    index, outer = module_of(code).index, scope_of(code).parent
    if name in BUILTINS or index.globals.all(name) or (outer and outer.owner(name).parent):
        return False
    return all(owner_of(read).parent for read in index.reads[name])


def _candidates(program: Program, code: Code) -> list[str]:
    """Returns names made of the code's own name or purpose and that of the function around it, the best first."""
    outer = next((each.name.strip("_") for each in ancestors(code) if isinstance(each, Function)), "")
    if isinstance(code, ast.ClassDef):
        return [outer.title().replace("_", "") + code.name]
    if isinstance(code, ast.Lambda):
        binding = binding_of(code)
        stem = binding.name if binding else _purpose(program, code)
    else:
        stem = code.name
    if outer in ("", "init", "call"):
        return [stem]
    longer = f"{outer}_{stem.strip('_')}"
    if stem == "worker" and outer != "main":
        return [longer]
    return [stem, longer]


def _purpose(program: Program, code: ast.Lambda) -> str:
    if name := _usual_name(code) or _name_of_place(program, code):
        return name
    called = called_name(code.body).strip("_").lower() if isinstance(code.body, ast.Call) else ""
    if called and called not in BUILTINS:
        return f"call_{called}"
    return "worker"


def _usual_name(code: ast.Lambda) -> str | None:
    """Returns what people call a function that is given to this library call."""
    holder = parent(code)
    if isinstance(holder, ast.Call) and called_name(holder) == "Lambda":
        match parent(holder):
            case ast.Assign(targets=[ast.Name(id=variable)]):
                return f"apply_{variable}"
    if isinstance(holder, ast.keyword) and holder.arg in NAME_BY_KEYWORD:
        return NAME_BY_KEYWORD[holder.arg]
    callee = next((called_name(outer) for outer in ancestors(code) if isinstance(outer, ast.Call)), "")
    return NAME_BY_CALLEE.get(callee)


def _name_of_place(program: Program, code: ast.Lambda) -> str | None:
    """Returns the attribute, key or keyword under which the lambda is stored or given."""
    match parent(code):
        case ast.Assign(targets=[ast.Attribute(attr=name)]) if not name.startswith("__"):
            return name
        case ast.Dict(keys=keys, values=values) if code in values:
            key = program.constant(keys[values.index(code)])
            if isinstance(key, str) and key.isascii() and key.isidentifier():
                return key
        case ast.keyword(arg=keyword) if keyword not in WORKER_KEYWORDS:
            return keyword
    return None
