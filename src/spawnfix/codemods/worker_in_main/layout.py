"""Which module each moved statement goes to, and where the notebook first imports that module."""

from __future__ import annotations

import ast
import re
import sys
from dataclasses import dataclass, field
from itertools import takewhile

from spawnfix.codemods.worker_in_main.blockers import BlockedError, Reason
from spawnfix.codemods.worker_in_main.meanings import Imported, Meaning, Meanings, Owner, Value
from spawnfix.codemods.worker_in_main.stranded import Stranded
from spawnfix.codemods.worker_in_main.units import defined_name, definitions_in, names_of, unit_of
from spawnfix.documents.syntax import MagicCall
from spawnfix.old import program_of, running, statements_leading_to, worker_modules
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import live
from spawnfix.syntax.nodes import Position, block_of, function_of, parent, start, text, top_statement
from spawnfix.syntax.scopes import Binding, imported_name

_HARMLESS_SHELL = re.compile(r"\s*(ls|echo|cat|head|tail|pwd|mkdir|which|df|du|free|wc|nvidia-smi|nvcc|lscpu)\b")


@dataclass(eq=False)
class Module:
    anchor: ast.stmt
    """The top-level statement at which the notebook first imports it."""
    existing: Program | None = None
    statements: list[ast.stmt] = field(default_factory=list)
    names: dict[str, Meaning] = field(default_factory=dict)
    """What its globals mean."""
    imports: set[Binding] = field(default_factory=set)

    @property
    def values(self) -> set[str]:
        return {name for name, meaning in self.names.items() if isinstance(meaning, Value)}


def lay_out(meanings: Meanings) -> list[Module]:
    """One module for all, unless a name is defined again or something has to be installed in between."""
    notebook = meanings.notebook
    modules = {
        existing: Module(top_statement(call), existing, names=_own_names(existing))
        for call, existing in reversed(worker_modules(notebook).items())
    }
    found = sorted(modules.values(), key=lambda module: start(module.anchor))
    placed: set[ast.stmt] = set()
    for existing, module in modules.items():
        _place(module, _closure(existing, meanings, placed), meanings, placed)
    for statement in sorted(meanings.moved, key=lambda s: (not definitions_in(s), start(s))):
        if statement in placed:
            continue
        owners = _closure(statement, meanings, placed)
        try:
            if found and _may_extend(found[-1], owners):
                _place(found[-1], owners, meanings, placed)
                continue
        except BlockedError:
            pass
        found.append(Module(_anchor(notebook, [owner for owner in owners if isinstance(owner, ast.stmt)])))
        _place(found[-1], owners, meanings, placed)
    for module in found:
        block = block_of(module.anchor)
        above = reversed(block[: block.index(module.anchor)]) if not module.existing else ()
        for statement in takewhile(set(module.statements).__contains__, above):
            module.anchor = statement  # one import then stands for them all
    _check_import_order(found)
    return found


def _own_names(module: Program) -> dict[str, Meaning]:
    names: dict[str, Meaning] = {}
    for name, bindings in module.index.globals.bindings.items():
        last = bindings[-1]
        is_plain_import = last.kind == "import" and unit_of(last.node) is last.statement
        names[name] = Imported(imported_name(last), frozenset()) if is_plain_import else unit_of(last.node)
    return names


def _closure(first: Owner, meanings: Meanings, placed: set[ast.stmt]) -> list[Owner]:
    owners = {first: None}
    pending = [first]
    while pending:
        for meaning in meanings.of[pending.pop()].values():
            if (
                isinstance(meaning, ast.stmt)
                and meaning in meanings.moved
                and not (meaning in placed or meaning in owners)
            ):
                owners[meaning] = None
                pending.append(meaning)
    return list(owners)


def _may_extend(module: Module, owners: list[Owner]) -> bool:
    if module.existing:
        return all(_can_wait(s, module.anchor) for s in owners if isinstance(s, ast.stmt))
    return True


def _place(module: Module, owners: list[Owner], meanings: Meanings, placed: set[ast.stmt]) -> None:
    """Raises BlockedError, and changes nothing, if they do not fit in."""
    statements = [owner for owner in owners if isinstance(owner, ast.stmt)]
    wanted: list[tuple[str, Meaning]] = [(name, unit) for unit in statements for name in names_of(unit)]
    wanted += [pair for owner in owners for pair in meanings.of[owner].items()]
    names: dict[str, Meaning] = {}
    imports: set[Binding] = set()
    for name, meaning in wanted:
        known = names.get(name, module.names.get(name, meaning))
        overrides = (
            module.existing is not None
            and isinstance(meaning, Value)
            and name in module.existing.index.globals.bindings
        )
        if known != meaning and not overrides:
            places = [m for m in (meaning, known) if isinstance(m, ast.stmt) and program_of(m).in_kernel]
            raise BlockedError(Reason.REDEFINED, (places or [module.anchor])[0], name)
        names[name] = meaning
        imports |= meaning.bindings if isinstance(meaning, Imported) else set()
    anchor = module.anchor
    if late := [s for s in statements if not _can_wait(s, anchor)]:
        if module.existing:
            raise BlockedError(Reason.IMPORT_ORDER, anchor, defined_name(late[0]))
        anchor = _anchor(meanings.notebook, [*module.statements, *statements])
    for binding in sorted(
        imports | (module.imports if anchor is not module.anchor else set()), key=lambda b: b.position
    ):
        _check_importable(binding, anchor)
    module.anchor = anchor
    module.names |= names
    module.imports |= imports
    module.statements += statements
    placed.update(statements)


def _anchor(notebook: Program, statements: list[ast.stmt]) -> ast.stmt:
    """At the first function or class; higher up only if the notebook needs one of the constants before that."""
    in_order = sorted(statements, key=start)
    anchor = top_statement(next((s for s in in_order if definitions_in(s)), in_order[0]))
    for statement in reversed([s for s in in_order if start(s) < start(anchor)]):
        if not _can_wait(statement, anchor):
            anchor = top_statement(statement)
    return anchor


def _can_wait(statement: ast.stmt, anchor: ast.stmt) -> bool:
    """Whether the notebook can do without the statement's name until the anchor."""
    if start(statement) >= start(anchor):
        return True
    notebook, name = program_of(statement), defined_name(statement)
    if not isinstance(parent(statement), ast.Module) or isinstance(statement, ast.If | ast.Try):
        return False
    if [b.statement for b in live(notebook.index.globals, name, anchor) if not b.is_outer_write] != [statement]:
        return False
    for user in statements_leading_to(notebook, [name]):
        if start(statement) < start(user) < start(anchor):
            direct = [read for read in notebook.index.reads_in[user] if function_of(read) is None]
            if any(read.id == name for read in (*direct, *(r.name for r in running(notebook, user).reads))):
                return False
    return True


def _check_importable(binding: Binding, anchor: ast.stmt) -> None:
    """The module makes its imports at the anchor, which may be above the line that installs or configures one."""
    notebook = binding.program
    package = imported_name(binding).partition(".")[0] if binding.kind == "import" else "os"
    first = _first_imports(notebook).get(package, binding.position)
    if package not in sys.stdlib_module_names:
        for position, node in _preparations(notebook):
            if start(anchor) <= position < first:
                raise BlockedError(Reason.IMPORT_ORDER, node or binding.node, binding.name)


@fact
def _first_imports(notebook: Program) -> dict[str, Position]:
    imports = [binding for binding in notebook.index.imports if function_of(binding.node) is None]
    return {imported_name(binding).partition(".")[0]: binding.position for binding in reversed(imports)}


@fact
def _preparations(notebook: Program) -> list[tuple[Position, ast.AST | None]]:
    """The statements and cells on which an import below them may depend."""
    found: list[tuple[Position, ast.AST | None]] = [
        ((source.cell, 0, 0), None)
        for program in (notebook, *notebook.project.written_programs)
        for source in program.sources
        if source.parsed.cell_magic and source.parsed.cell_magic.name not in ("time", "timeit", "capture")
    ]
    for statement in notebook.index.statements:
        match statement:
            case ast.Expr(value=MagicCall(magic=magic)):
                prepares = magic.name in ("!", "pip", "conda", "cd", "env", "run") and not _HARMLESS_SHELL.match(
                    magic.argument
                )
            case ast.Expr() | ast.Assign() | ast.AugAssign():
                prepares = bool(_PREPARING.match(text(statement)))
            case _:
                prepares = False
        found += [(start(statement), statement)] if prepares else []
    return found


_PREPARING = re.compile(r"sys\.path|os\.(chdir|system)|os\.environ(?!\W+(MASTER|RANK|WORLD))|subprocess\.|drive\.mount")


def check_globals_together(modules: list[Module], meanings: Meanings, group: list[Stranded]) -> None:
    """What a child binds with `global` is seen only by the code of the same module."""
    home: dict[Owner | None, Module] = {s: module for module in modules for s in (*module.statements, module.existing)}
    for stranded in group if len(modules) > 1 else ():
        for read in (read for found in stranded.reaches for read in found.reads):
            for binding in (b for b in read.bindings if b.is_outer_write and b.is_global):
                writer, reader = (home.get(meanings.owner_of(node)) for node in (binding.node, read.code))
                if writer and reader and writer is not reader and stranded.launch.reaches(binding.node):
                    raise BlockedError(Reason.UNKNOWN, read.name, binding.name, "a `global` line in other code")


def _check_import_order(modules: list[Module]) -> None:
    """A module may only import from those that the notebook has written and imported before it."""
    home = {statement: module for module in modules for statement in module.statements}
    existing = {module.existing: module for module in modules}
    for index, module in enumerate(modules):
        for name, meaning in module.names.items():
            if isinstance(meaning, ast.stmt):
                other = home.get(meaning) or existing[program_of(meaning)]
                if other is not module and (other not in modules[:index] or start(other.anchor) > start(module.anchor)):
                    raise BlockedError(Reason.IMPORT_ORDER, other.anchor, name)
