"""How far up or down in a notebook a module can be imported, without a change to what the cells find."""

import ast
import sys
from bisect import bisect_left

from spawnfix.codemods.worker_in_main.notebook_use import reads_during
from spawnfix.codemods.worker_in_main.units import first_name
from spawnfix.documents.shell import parse_commands
from spawnfix.documents.syntax import MagicCall
from spawnfix.libraries.state import PACKAGE_PROVIDERS, RENDEZVOUS_VARIABLES
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import live
from spawnfix.syntax.nodes import Position, function_of, parent, start, statement_of, walk
from spawnfix.syntax.scopes import Binding, imported_name

_HARMLESS_SHELL = frozenset(
    {"ls", "echo", "cat", "head", "tail", "grep", "pwd", "mkdir", "which", "df", "du", "free", "wc"}
    | {"nvidia-smi", "nvcc", "lscpu"}
)


def can_wait(program: Program, unit: ast.stmt, anchor: ast.stmt) -> bool:
    """Tells whether the notebook can do without the unit's name until the anchor."""
    if start(unit) >= start(anchor):
        return True
    if not isinstance(parent(unit), ast.Module) or isinstance(unit, ast.If | ast.Try):
        return False
    name = first_name(unit)
    bindings = live(program.index.globals, name, anchor)
    if [binding.statement for binding in bindings if not binding.is_outer_write] != [unit]:
        return False
    between = [each for each in program.index.statements if start(unit) < start(each) < start(anchor)]
    return not any(name in _names_read_by(program, statement) for statement in between)


@fact
def _names_read_by(program: Program, statement: ast.stmt) -> set[str]:
    own = {name.id for name in program.index.reads_in[statement] if function_of(name) is None}
    return own | {read.name.id for read in reads_during(program, statement)}


def preparation_for(program: Program, binding: Binding, anchor: ast.stmt) -> ast.AST | None:
    """Returns what installs or sets up a package between the anchor and the notebook's first import of it.

    A module makes all its imports at its anchor. If a whole cell is in the way, the import stands for it.
    """
    if binding.kind != "import":
        return None
    package = _package_of(binding)
    if package in sys.stdlib_module_names:
        return None
    first, last = start(anchor), _first_imports(program).get(package, binding.position)
    if any(first <= (cell, 0, 0) < last for cell in _preparing_cells(program)):
        return binding.node
    statements = program.index.statements
    for statement in statements[bisect_left(statements, first, key=start) : bisect_left(statements, last, key=start)]:
        if _prepares_imports(program, statement):
            return statement
    return None


def _package_of(binding: Binding) -> str:
    return imported_name(binding).partition(".")[0]


@fact
def _first_imports(program: Program) -> dict[str, Position]:
    found: dict[str, Position] = {}
    for binding in program.index.imports:
        if function_of(binding.node) is None:
            found.setdefault(_package_of(binding), binding.position)
    return found


@fact
def _preparing_cells(program: Program) -> list[int]:
    """Returns the cells that may write a file or install a package, without a statement that shows it."""
    found = [source.cell for source in program.project.unread_cells]
    for source in program.project.sources:
        magic = source.parsed.cell_magic
        if magic and magic.name not in ("time", "timeit", "capture"):
            found.append(source.cell)
    return found


@fact
def _prepares_imports(program: Program, statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=MagicCall(magic=magic)):
            if magic.name == "!":
                return any(command.name not in _HARMLESS_SHELL for command in parse_commands(magic.argument))
            return magic.name in ("pip", "conda", "cd", "env", "run")
        case ast.Expr() | ast.Assign() | ast.AugAssign() if statement not in _rendezvous_settings(program):
            callees = [program.qualified_name(node.func) for node in walk(statement) if isinstance(node, ast.Call)]
            return any(name.startswith(PACKAGE_PROVIDERS) for name in callees) or program.affects_imports(statement)
    return False


@fact
def _rendezvous_settings(program: Program) -> set[ast.stmt]:
    """Returns the statements that tell ranks where to meet. No import depends on those environment variables."""
    found: set[ast.stmt] = set()
    for variable in RENDEZVOUS_VARIABLES:
        found.update(statement_of(write.node) for write in program.environment_writes(variable))
    return found
