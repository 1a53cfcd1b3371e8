"""What a name stands for: a library's dotted name, or a binding in a neighbouring module."""

from __future__ import annotations

import ast
import builtins
import importlib
from typing import TYPE_CHECKING

from spawnfix.syntax.flow import Moment, live, resolve
from spawnfix.syntax.nodes import parent, program_of
from spawnfix.syntax.scopes import Binding

if TYPE_CHECKING:
    from spawnfix.analysis.program import Program

BUILTINS = frozenset(vars(builtins)) | {"__file__", "__builtins__", "__class__"}

_STAR_EXPORTS = {
    "multiprocessing": "Process Pool Queue Lock Manager Value Array Pipe get_context set_start_method",
    "torch.multiprocessing": "Process Pool Queue Lock Manager get_context set_start_method spawn start_processes",
    "concurrent.futures": "ProcessPoolExecutor ThreadPoolExecutor",
    "torch.utils.data": "DataLoader Dataset DistributedSampler",
    "functools": "partial lru_cache wraps",
    "tqdm": "tqdm trange tqdm_notebook tnrange",
    "tqdm.auto": "tqdm trange",
    "tqdm.notebook": "tqdm trange tqdm_notebook tnrange",
}
# Importing these to see their names does nothing else.
_PLAIN_STANDARD_MODULES = frozenset(
    {"math", "cmath", "operator", "itertools", "functools", "collections", "random", "statistics", "string", "time"}
    | {"datetime", "os", "os.path", "re", "json", "heapq", "bisect", "typing", "copy", "fractions", "decimal"}
)
# Names that star imports of fastai and the like bring along, and that mean nothing else in practice.
_CONVENTIONS = {
    "xmp": "torch_xla.distributed.xla_multiprocessing",
    "xm": "torch_xla.core.xla_model",
    "torch": "torch",
    "os": "os",
    "sys": "sys",
    "partial": "functools.partial",
}


def qualified_name(node: ast.AST, at: Moment = None) -> str:
    """The dotted name that an expression has in its library, through imports and aliases; else "".

    A builtin is its bare name. For a call, give `call.func`.
    """
    return _qualified(node, at, 0)


def _qualified(node: ast.AST, at: Moment, depth: int) -> str:
    if isinstance(node, ast.Attribute):
        base = _qualified(node.value, at, depth)
        return f"{base}.{node.attr}" if base else ""
    if not isinstance(node, ast.Name) or depth > 4:
        return ""
    bindings = resolve(node, at)
    if not bindings:
        return _unbound(node)
    for binding in bindings:
        if binding.kind == "import":
            for behind in imported_bindings(binding):
                if behind.kind == "import":
                    return imported_name(behind)
            return imported_name(binding)
    value = bindings[0].value
    return _qualified(value, at, depth + 1) if value is not None and bindings[0].kind == "assign" else ""


def _unbound(name: ast.Name) -> str:
    program = program_of(name)
    for behind in star_bindings(program, name.id):
        return imported_name(behind) if behind.kind == "import" else ""
    if name.id in BUILTINS:
        return name.id
    stars = program.index.star_imports
    for star in reversed(stars):
        if name.id in _STAR_EXPORTS.get(star.module or "", "").split():
            return f"{star.module}.{name.id}"
    meaning = _CONVENTIONS.get(name.id, "")
    libraries = _starred_libraries(program) if meaning else []
    return meaning if any("xla" in library or "xla" not in meaning for library in libraries) else ""


def _starred_libraries(program: Program, depth: int = 0) -> list[str]:
    """The libraries, whose names are not known, to which the program's star imports lead."""
    found = []
    for star in program.index.star_imports if depth < 4 else ():
        name = "." * star.level + (star.module or "")
        module = program.neighbour(name)
        found += _starred_libraries(module, depth + 1) if module else [name]
    return found


def imported_name(binding: Binding) -> str:
    """The dotted name of what an import binds: `a` for `import a.b`, `a.b` for `from a import b`."""
    alias, statement = binding.node, parent(binding.node)
    assert isinstance(alias, ast.alias)
    if isinstance(statement, ast.ImportFrom):
        return "." * statement.level + ".".join(filter(None, [statement.module, alias.name]))
    return alias.name if alias.asname else binding.name


def imported_bindings(binding: Binding, depth: int = 0) -> list[Binding]:
    """What `from neighbour import name` stands for in that module; nothing for a library."""
    alias, statement = binding.node, parent(binding.node)
    if not isinstance(statement, ast.ImportFrom) or not isinstance(alias, ast.alias):
        return []
    module = binding.scope.program.neighbour("." * statement.level + (statement.module or ""))
    return exported(module, alias.name, depth) if module else []


def exported(module: Program, name: str, depth: int = 0) -> list[Binding]:
    """The bindings behind a module's attribute, through re-exports."""
    if depth > 4:
        return []
    found = live(module.index.globals, name, None) or star_bindings(module, name, depth + 1)
    return [behind for b in found for behind in (b.kind == "import" and imported_bindings(b, depth + 1)) or [b]]


def star_bindings(program: Program, name: str, depth: int = 0) -> list[Binding]:
    if name in BUILTINS or name.startswith("_"):
        return []
    for star in reversed(program.index.star_imports):
        module = program.neighbour("." * star.level + (star.module or ""))
        if module and (found := exported(module, name, depth)):
            return found
    return []


def star_exports(star: ast.ImportFrom, name: str) -> bool:
    """Whether `from module import *` is known to bind the name."""
    if module := program_of(star).neighbour("." * star.level + (star.module or "")):
        return not name.startswith("_") and bool(exported(module, name))
    if star.module in _PLAIN_STANDARD_MODULES:
        library = importlib.import_module(star.module)
        return name in getattr(library, "__all__", [n for n in vars(library) if not n.startswith("_")])
    return name in _STAR_EXPORTS.get(star.module or "", "").split()


def resolve_across_imports(node: ast.AST, at: Moment = None) -> list[Binding]:
    """Like `resolve`, but through imports of neighbours, and also for `neighbour.name`."""
    if isinstance(node, ast.Name):
        found = resolve(node, at) or star_bindings(program_of(node), node.id)
        return [behind for b in found for behind in (b.kind == "import" and imported_bindings(b)) or [b]]
    if isinstance(node, ast.Attribute) and (base := qualified_name(node.value, at)):
        module = program_of(node).neighbour(base)
        return exported(module, node.attr) if module else []
    return []
