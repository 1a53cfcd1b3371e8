"""Turn lambdas, nested functions and local classes into top-level definitions that are given what they captured."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from spawnfix.documents.edits import Edit
from spawnfix.editing.blank_lines import room_above
from spawnfix.editing.calls import add_argument
from spawnfix.editing.definitions import (
    as_definition,
    dedented_docstrings,
    kept_as_attributes,
    quoted_annotations,
    renamed,
    with_parameters,
)
from spawnfix.editing.imports import import_line, refer_to
from spawnfix.editing.indentation import reindented
from spawnfix.editing.lines import comment_start, indent_of, line_end, line_start, stands_alone
from spawnfix.editing.statements import edit, edited, insert_at_top, insert_before, remove, replace
from spawnfix.editing.style import definition_gap, indent_unit
from spawnfix.old import program_of
from spawnfix.processes.pickling import is_wraps
from spawnfix.syntax.closures import binding_of, computed_defaults, references
from spawnfix.syntax.nodes import Code, Function, block_of, inside, parent, source_of, span, start, statement_of, text
from spawnfix.syntax.scopes import Binding, scope_of


@dataclass(eq=False)
class Lift:
    code: Code
    references: list[ast.Name] | None
    """The mentions that will name the lifted definition. None if its value has to be made where the code stood."""
    name: str = ""
    stays: bool = False
    """A global `name = lambda ...` that becomes a `def` in its place."""
    captures: dict[str, ast.Name] = field(default_factory=dict)
    """The variables that become parameters, each with one of its reads."""
    imports: dict[str, Binding] = field(default_factory=dict)
    own_copies: list[str] = field(default_factory=list)
    """Captures whose `nonlocal` is dropped."""
    copied: list[str] = field(default_factory=list)
    """Captures that the function copies before it uses them."""

    @property
    def sites(self) -> list[ast.expr | ast.stmt]:
        return [self.code] if self.references is None else [*self.references]

    @property
    def keywords(self) -> list[str]:
        return [*(parameter.arg for parameter, _ in computed_defaults(self.code)), *self.captures]


def lift_all(lifts: list[Lift], anchor: ast.stmt) -> list[Edit]:
    """Moves the definitions before a top-level statement. Those that mention each other must be lifted together."""
    if lifts[0].stays and isinstance(code := lifts[0].code, ast.Lambda):
        statement = statement_of(code)
        with_next = block_of(statement)[block_of(statement).index(statement) :][:2]
        return [replace(statement, as_definition(code, lifts[0].name, indent_of(statement))), *_set_apart(with_next)]
    imports: list[Edit] = []
    mentions = [change for lift in lifts for change in _mentions(lift, imports)]
    lifts = sorted(lifts, key=lambda lift: start(lift.code))
    gap = definition_gap(program_of(anchor))
    definitions = gap.join(_definition(lift, mentions, imports) for lift in lifts)
    outside = [change for change in mentions if not any(_within(change, lift.code) for lift in lifts)]
    outside += [
        replace(lift.code, _value_in_place(lift, mentions, imports)) for lift in lifts if lift.references is None
    ]
    moved = [statement_of(lift.code) for lift in lifts if lift.references is not None]
    gone = remove([*moved, *_imports_left_unused(lifts)], comments=True)
    imports = sorted(dict.fromkeys(imports), key=lambda change: change.text.startswith("from"))
    return [*imports, *_set_apart([anchor]), *insert_before(anchor, definitions + gap[1:]), *outside, *gone]


def _set_apart(statements: list[ast.stmt]) -> Iterator[Edit]:
    for statement in statements:
        if stands_alone(statement) and (room := room_above(statement)):
            yield edit(source_of(statement), comment_start(statement), comment_start(statement), room)


def _imports_left_unused(lifts: list[Lift]) -> Iterator[ast.stmt]:
    for binding in dict.fromkeys(binding for lift in lifts for binding in lift.imports.values()):
        is_unused = all(any(inside(read, lift.code) for lift in lifts) for read in references(binding))
        if is_unused and text(binding.statement) == import_line(binding):
            yield binding.statement


def call_of(node: ast.AST) -> ast.Call | None:
    holder = parent(node)
    return holder if isinstance(holder, ast.Call) and holder.func is node else None


def _mentions(lift: Lift, imports: list[Edit]) -> Iterator[Edit]:
    for reference in lift.references or ():
        call = call_of(reference)
        written = lift.name if call else _bound(lift, reference, [], imports)
        if written != reference.id:
            yield replace(reference, written)
        if call and lift.captures:
            yield from add_argument(call, ", ".join(f"{name}={name}" for name in lift.captures))


def _bound(lift: Lift, site: ast.AST, given: list[str], imports: list[Edit]) -> str:
    keywords = [*given, *(f"{name}={name}" for name in lift.captures)]
    if not keywords:
        return lift.name
    partial, needed = refer_to("functools.partial", site, statement="from functools import partial")
    imports += needed
    return f"{partial}({lift.name}, {', '.join(keywords)})"


def _value_in_place(lift: Lift, mentions: list[Edit], imports: list[Edit]) -> str:
    code = lift.code
    given = [f"{p.arg}={edited(value, *span(value), mentions)}" for p, value in computed_defaults(code)]
    value = _bound(lift, code, given, imports)
    return value if isinstance(code, ast.Lambda) else f"{code.name} = {value}"


def _definition(lift: Lift, mentions: list[Edit], imports: list[Edit]) -> str:
    code = lift.code
    opening = [import_line(binding) for binding in lift.imports.values()]
    opening += _copying(lift, imports) if lift.copied else []
    if isinstance(code, ast.Lambda):
        return as_definition(
            code, lift.name, changes=[*mentions, *with_parameters(code, lift.captures)], opening=opening
        )
    changes = [*mentions, renamed(code, lift.name), *dedented_docstrings(code)]
    if isinstance(code, ast.ClassDef):
        changes += kept_as_attributes(code, list(lift.captures))
    else:
        changes += [*with_parameters(code, lift.captures), *quoted_annotations(code)]
        changes += [edit(source_of(d), line_start(d), line_end(d) + 1, "") for d in code.decorator_list if is_wraps(d)]
        changes += insert_at_top(code, "\n".join(opening)) if opening else []
        changes += _without_nonlocal(code)
        opening = []
    first = line_start(code) if lift.references is None else comment_start(code)
    last = span(code)[1] if lift.references is None else line_end(code)
    before = "".join(f"{line}\n" for line in opening) + (definition_gap(program_of(code))[1:] if opening else "")
    return before + reindented(edited(code, first, last, changes), indent_of(code), "")


def _copying(lift: Lift, imports: list[Edit]) -> list[str]:
    deepcopy, needed = refer_to("copy.deepcopy", lift.code)
    imports += needed
    names = ", ".join(lift.copied)
    value = names if len(lift.copied) == 1 else f"({names})"
    line = f"{names} = {deepcopy}({value})  # or torch would share the memory between processes"
    if binding_of(lift.code) is None or len(lift.references or ()) == 1:
        return [line]
    # The parent may call it too, and must then change the originals.
    parent_process, needed = refer_to("multiprocessing.parent_process", lift.code)
    imports += needed
    return [f"if {parent_process}():", indent_unit(program_of(lift.code)) + line]


def _without_nonlocal(function: Function) -> list[Edit]:
    own = program_of(function).index.inner[function]
    lines = [n for n in ast.walk(function) if isinstance(n, ast.Nonlocal) and scope_of(n) is own]
    # Where a semicolon follows, new lines may be put in its place.
    shared = [replace(line, "pass") for line in lines if not stands_alone(line)]
    return shared + remove(filter(stands_alone, lines))


def _within(change: Edit, node: ast.AST) -> bool:
    first, last = span(node)
    return change.cell == source_of(node).cell and first <= change.start and change.end <= last
