"""Names for lifted code."""

import ast

from spawnfix.editing.style import free_name, is_free
from spawnfix.old import constant, program_of
from spawnfix.syntax.closures import binding_of
from spawnfix.syntax.nodes import Code, Function, ancestors, called_name, parent
from spawnfix.syntax.scopes import BUILTINS, owner_of, scope_of

_BY_KEYWORD = {"collate_fn": "collate", "worker_init_fn": "init_worker", "initializer": "init_worker"}
_BY_CALL = {"defaultdict": "default_value", "Lambda": "apply_transform", "Compose": "apply_transform"}


def global_name(code: Code, taken: set[str], *, may_keep: bool) -> str:
    """A top-level name for the code: its own if that is allowed and hides nothing. The name is added to `taken`."""
    program, binding = program_of(code), binding_of(code)
    if binding and may_keep and binding.name not in taken and is_free_outside(code, binding.name):
        name = binding.name
    else:
        outer = next((o.name.strip("_") for o in ancestors(code) if isinstance(o, Function)), "")
        stem = binding.name if binding else _purpose(code)
        if isinstance(code, ast.ClassDef):
            wanted = [outer.title().replace("_", "") + stem]
        else:
            longer = f"{outer}_{stem.strip('_')}" if outer not in ("", "init", "call") else stem
            wanted = [longer] if stem == "worker" and outer not in ("", "main") else [stem, longer]
        name = next((w for w in wanted if w not in taken and is_free(program, w)), "")
        name = name or free_name(program, wanted[0], frozenset(taken))
    taken.add(name)
    return name


def is_free_outside(code: Code, name: str) -> bool:
    """Whether a local name could be a global instead."""
    index, outer = program_of(code).index, scope_of(code).parent
    if name in BUILTINS or index.globals.all(name) or (outer and outer.owner(name).parent):
        return False
    return all(owner_of(read).parent for read in index.reads.get(name, ()))


def _purpose(code: Code) -> str:
    holder = parent(code)
    keyword = holder.arg if isinstance(holder, ast.keyword) else None
    calls = [called_name(outer) for outer in ancestors(code) if isinstance(outer, ast.Call)]
    match parent(holder) if isinstance(holder, ast.Call) and calls[0] == "Lambda" else None:
        case ast.Assign(targets=[ast.Name(id=variable)]):
            return f"apply_{variable}"
    if name := _BY_KEYWORD.get(keyword or "") or _BY_CALL.get(calls[0] if calls else ""):
        return name
    match holder:
        case ast.Assign(targets=[ast.Attribute(attr=name)]) if not name.startswith("__"):
            return name
        case ast.Dict():
            key = next(
                (constant(k) for k, value in zip(holder.keys, holder.values, strict=True) if value is code), None
            )
            if isinstance(key, str) and key.isascii() and key.isidentifier():
                return key
    if keyword and keyword not in ("target", "func", "fn", "function"):
        return keyword
    called = called_name(code.body).strip("_").lower() if isinstance(code.body, ast.Call) else ""
    return f"call_{called}" if called and called not in BUILTINS else "worker"
