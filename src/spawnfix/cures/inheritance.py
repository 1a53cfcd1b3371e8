"""The hand-over for all other cases: every descendant inherits a process's `_config`, pickled as it starts."""

import ast

from spawnfix.documents.edits import Edit
from spawnfix.editing.imports import refer_to, spelling
from spawnfix.editing.statements import define_before, insert_before, replace
from spawnfix.editing.style import free_name, literal, styled
from spawnfix.libraries.tensors import BUILT_ON_TORCH
from spawnfix.processes.gaps.gap import Gap
from spawnfix.processes.markers import GLOBALS_KEY, inherited_calls
from spawnfix.processes.primitives import is_shared
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.guards import is_guard
from spawnfix.syntax.nodes import called_name, parent, root_name, start, statement_of, text, top_statement, walk
from spawnfix.syntax.scopes import imported_name

_TORCH_PACKAGES = tuple(prefix.removesuffix(".") for prefix in BUILT_ON_TORCH)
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


def inherit(program: Program, gaps: list[Gap]) -> list[Edit]:
    """Names the variables once, before the first launch. A call that is already there gets the new names."""
    given = _arguments(program, gaps)
    if earlier := inherited_calls(program):
        return [replace(earlier[0], f"{text(earlier[0].func)}({given})")]
    statement = _first_launching(program, gaps)
    top = top_statement(statement)
    edits: list[Edit] = []
    current_process = spelling("torch.multiprocessing.current_process", top)
    if current_process is None:
        current_process, edits = refer_to("multiprocessing.current_process", top)
    pickle, imports = refer_to("pickle", top)
    name = free_name(program.main, "Inherited")
    template = styled(program.main, _CLASS)
    code = template.format(name=name, key=GLOBALS_KEY, current_process=current_process, pickle=pickle)
    return [*edits, *imports, define_before(top, code), *insert_before(statement, f"{name}({given})")]


def _arguments(program: Program, gaps: list[Gap]) -> str:
    """Returns the arguments of the line that names the variables: those that it has already, and the new ones."""
    lists: dict[str, list[str]] = {"copied": [], "shared": []}
    for call in inherited_calls(program)[:1]:
        for keyword in call.keywords:
            lists[keyword.arg or "copied"] = _strings_in(keyword.value)
    for name in dict.fromkeys(gap.name for gap in gaps):
        lists["shared" if _is_shared(program, name) else "copied"].append(name)
    written = []
    for key, names in lists.items():
        if names:
            literals = [literal(program.main, name) for name in names]
            written.append(f"{key}=[{', '.join(literals)}]")
    return ", ".join(written)


def _first_launching(program: Program, gaps: list[Gap]) -> ast.stmt:
    """Returns the first statement that leads to one of the launches, at the top level or directly under a guard."""
    firsts = []
    for gap in gaps:
        firsts += [route.first for route in program.routes(gap.launch.call)]
    statement = statement_of(min(firsts, key=start))
    while not isinstance(outer := parent(statement), ast.Module) and not is_guard(outer):
        statement = statement_of(outer)
    return statement


@fact
def inherited_names(program: Program) -> set[str]:
    """Returns the variables that the script already hands over in this way."""
    found: set[str] = set()
    for call in inherited_calls(program):
        found.update(_strings_in(call))
    return found


def _strings_in(root: ast.AST) -> list[str]:
    return [node.value for node in walk(root) if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def _is_shared(program: Program, name: str) -> bool:
    """Tells whether the variable holds something that a forked child shares with its parent."""
    for write in program.writes_to(name):
        value = write.binding.value if write.binding else statement_of(write.node)
        if value is None:
            continue
        if _is_proxy(program, value) or any(is_shared(program, origin) for origin in program.origins(value)):
            return True
    return False


def _is_proxy(program: Program, value: ast.AST) -> bool:
    root = root_name(value)
    if root is None:
        return False
    return any(isinstance(origin, ast.Call) and called_name(origin) == "Manager" for origin in program.origins(root))


def needs_copy(program: Program, gap: Gap) -> bool:
    """Tells whether it may hold tensors. As an argument they would be shared, where a forked child has its own."""
    if not _uses_torch(program) or _is_shared(program, gap.name):
        return False
    values: list[ast.AST] = [binding.value for binding in program.index.globals.all(gap.name) if binding.value]
    for write in gap.writes:
        if write.binding is None:
            match statement_of(write.node):
                case ast.Assign(value=value) | ast.AugAssign(value=value) | ast.Expr(value=value):
                    values.append(value)
                case statement:
                    values.append(statement)
    return not all(map(program.is_plain_data, values))


@fact
def _uses_torch(program: Program) -> bool:
    """Tells whether the script, or a module of the user's that it imports, uses torch or a library on top of it."""
    for module in program.modules_naming("torch", *_TORCH_PACKAGES):
        imported = [imported_name(binding) for binding in module.index.imports]
        imported += [star.module or "" for star in module.index.star_imports]
        for name in imported:
            package = name.partition(".")[0]
            if "torch" in package or package.endswith(_TORCH_PACKAGES):
                return True
    return False
