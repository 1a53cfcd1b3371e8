"""The hand-over for all other cases: every descendant inherits a process's `_config`, pickled as it starts."""

import ast

from spawnfix.documents.edits import Edit
from spawnfix.editing.imports import refer_to, spelling
from spawnfix.editing.statements import define_before, insert_before, replace
from spawnfix.editing.style import free_name, literal, styled
from spawnfix.old import Hidden, global_writes, origins, program_of, qualified_name, routes
from spawnfix.processes.markers import GLOBALS_KEY, inherited_calls
from spawnfix.processes.primitives import is_shared
from spawnfix.program import Program
from spawnfix.syntax.guards import is_guard
from spawnfix.syntax.nodes import ancestors, called_name, parent, root_name, start, statement_of, text, top_statement

_CLASS = '''\
class {name}:
    """Gives these globals to each process started from now on, as they are when it starts."""

    def __init__(self, copied=(), shared=()):
        self.copied, self.shared = copied, shared
        {current_process}()._config["{key}"] = self

    def __getstate__(self):
        copied = {{name: value for name, value in globals().items() if name in self.copied}}
        shared = {{name: value for name, value in globals().items() if name in self.shared}}
        return {pickle}.dumps(copied), shared  # a plain pickle, or torch would share every tensor

    def __setstate__(self, state):
        copied, shared = {pickle}.loads(state[0]), state[1]
        globals().update(copied, **shared)
        self.__init__(list(copied), list(shared))'''
_PLAIN_MAKERS = frozenset(
    {"parse_args", "parse_known_args", "int", "float", "str", "bool", "len", "input", "getenv", "time", "getpid"}
    | {"device_count", "cpu_count", "safe_load", "loads", "device", "mkdtemp", "join", "read", "read_text"}
)


def inherit(program: Program, items: list[Hidden]) -> list[Edit]:
    """Names the variables once, before the first launch; a call that is already there gets the new names."""
    lists: dict[str, list[str]] = {"copied": [], "shared": []}
    earlier = inherited_calls(program)
    for keyword in earlier[0].keywords if earlier else ():
        lists[keyword.arg or "copied"] = [
            n.value for n in ast.walk(keyword.value) if isinstance(n, ast.Constant) and isinstance(n.value, str)
        ]
    for name in dict.fromkeys(item.name for item in items):
        lists["shared" if _is_shared(program, name) else "copied"].append(name)
    given = ", ".join(
        f"{key}=[{', '.join(literal(program, n) for n in names)}]" for key, names in lists.items() if names
    )
    if earlier:
        return [replace(earlier[0], f"{text(earlier[0].func)}({given})")]
    first = min((route[0] for item in items for route in routes(item.launch.call)), key=start)
    statement = next(
        s
        for s in (first, *ancestors(first))
        if isinstance(parent(s), ast.Module) or (isinstance(s, ast.stmt) and is_guard(parent(s)))
    )
    top, name = top_statement(first), free_name(program, "Inherited")
    current_process, imports = spelling("torch.multiprocessing.current_process", top), list[Edit]()
    if current_process is None:
        current_process, imports = refer_to("multiprocessing.current_process", top)
    pickle, more_imports = refer_to("pickle", top)
    code = styled(program, _CLASS).format(name=name, key=GLOBALS_KEY, current_process=current_process, pickle=pickle)
    call = insert_before(statement_of(statement), f"{name}({given})")
    return [*imports, *more_imports, define_before(top, code), *call]


def is_inherited(program: Program, name: str | None = None) -> bool:
    """Whether the script already hands over this variable, or any, in this way."""
    names = {n.value for call in inherited_calls(program) for n in ast.walk(call) if isinstance(n, ast.Constant)}
    return name in names if name else bool(names)


def _is_shared(program: Program, name: str) -> bool:
    writes = global_writes(program).get(name, [])
    values = [write.binding.value if write.binding else statement_of(write.node) for write in writes]
    roots = [root for value in values if value and (root := root_name(value))]
    is_proxy = any(isinstance(o, ast.Call) and called_name(o) == "Manager" for root in roots for o in origins(root))
    return is_proxy or any(is_shared(origin) for value in values if value for origin in origins(value))


def needs_copy(item: Hidden) -> bool:
    """Whether it may hold tensors: as an argument they would be shared, where a forked child has its own."""
    program = program_of(item.launch.call)
    if not program.mentions("torch", "transformers") or _is_shared(program, item.name):
        return False
    values = [binding.value for binding in program.index.globals.all(item.name) if binding.value]
    values += [getattr(statement_of(w.node), "value", w.node) for w in item.writes if w.binding is None]
    return not all(map(_is_plain, values))


def _is_plain(value: ast.AST, depth: int = 0) -> bool:
    if isinstance(value, ast.Call):
        return called_name(value) in _PLAIN_MAKERS or qualified_name(value.func).startswith(("json.", "os.", "random."))
    if isinstance(value, ast.Name):
        behind = [origin for origin in origins(value) if origin is not value]
        return depth < 4 and all(_is_plain(o, depth + 1) for o in behind) if behind else bool(qualified_name(value))
    return not isinstance(value, ast.arg) and all(_is_plain(child, depth) for child in ast.iter_child_nodes(value))
