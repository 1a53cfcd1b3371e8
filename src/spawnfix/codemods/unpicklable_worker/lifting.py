"""Turns lambdas, nested functions and local classes into top-level definitions that are given what they captured."""

import ast

from spawnfix.codemods.unpicklable_worker.launch_arguments import hand_over, launch_for_captures
from spawnfix.codemods.unpicklable_worker.plan import Lift, Plan
from spawnfix.documents.edits import Edit
from spawnfix.editing.blank_lines import room_above
from spawnfix.editing.calls import add_argument, prepend_arguments
from spawnfix.editing.definitions import (
    as_definition,
    dedented_docstrings,
    kept_as_attributes,
    quoted_annotations,
    renamed,
    with_parameters,
    with_positional_only,
)
from spawnfix.editing.imports import import_line, refer_to
from spawnfix.editing.indentation import reindented
from spawnfix.editing.lines import comment_start, indent_of, line_end, line_start, next_statement, stands_alone
from spawnfix.editing.statements import edit, edited, insert_at_top, insert_before, remove, replace
from spawnfix.editing.style import definition_gap, indent_unit
from spawnfix.processes.pickling import is_wraps
from spawnfix.syntax.closures import binding_of, computed_defaults
from spawnfix.syntax.functions import own_nodes
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Code,
    Definition,
    Function,
    call_of,
    inside,
    source_of,
    span,
    start,
    statement_of,
    text,
)
from spawnfix.syntax.scopes import Binding


def lift_all(plan: Plan, names: dict[Code, str]) -> list[Edit]:
    """Returns the edits that carry out the plan, with these names for the lifted definitions."""
    code = plan.root.code
    if plan.root.stays and isinstance(code, ast.Lambda):
        statement = statement_of(code)
        definition = as_definition(code, names[code], indent_of(statement))
        return [replace(statement, definition), *_set_apart(statement), *_set_apart(next_statement(statement))]
    return _Move(plan, names).edits()


def _set_apart(statement: ast.stmt | None) -> list[Edit]:
    """Adds the blank lines that belong between a definition and this statement."""
    if statement is None or not stands_alone(statement) or not room_above(statement):
        return []
    place = comment_start(statement)
    return [edit(source_of(statement), place, place, room_above(statement))]


class _Move:
    """Writes the lifted definitions before the plan's anchor, and rewrites their mentions."""

    def __init__(self, plan: Plan, names: dict[Code, str]) -> None:
        self._plan = plan
        self._names = names
        self._lifts = sorted(plan.lifts.values(), key=lambda lift: start(lift.code))
        self._imports: list[Edit] = []
        self._mentions: list[Edit] = []
        for lift in plan.lifts.values():
            for reference in lift.references or ():
                self._mentions += self._mention(lift, reference)

    def edits(self) -> list[Edit]:
        anchor = self._plan.anchor
        gap = definition_gap(module_of(anchor))
        definitions = gap.join(self._definition(lift) for lift in self._lifts)
        left_behind = [change for change in self._mentions if not self._is_moved(change)]
        moved = []
        for lift in self._lifts:
            if lift.references is None:
                left_behind += self._in_place(lift)
            else:
                moved.append(statement_of(lift.code))
        gone = remove([*moved, *self._imports_left_unused()], comments=True)
        imports = sorted(dict.fromkeys(self._imports), key=lambda change: change.text.startswith("from"))
        return [*imports, *_set_apart(anchor), *insert_before(anchor, definitions + gap[1:]), *left_behind, *gone]

    def _refer_to(self, dotted: str, at: ast.AST, statement: str | None = None) -> str:
        name, imports = refer_to(dotted, at, statement=statement)
        self._imports += imports
        return name

    def _is_moved(self, change: Edit) -> bool:
        for code in self._plan.lifts:
            first, last = span(code)
            if change.cell == source_of(code).cell and first <= change.start and change.end <= last:
                return True
        return False

    def _imports_left_unused(self) -> list[ast.stmt]:
        bindings: list[Binding] = []
        for lift in self._lifts:
            bindings += lift.imports.values()
        found = []
        for binding in dict.fromkeys(bindings):
            is_alone = text(binding.statement) == import_line(binding)
            if is_alone and all(map(self._is_lifted, self._plan.program.references(binding))):
                found.append(binding.statement)
        return found

    def _is_lifted(self, node: ast.AST) -> bool:
        return any(inside(node, code) for code in self._plan.lifts)

    # What stands for the code where it was used.

    def _mention(self, lift: Lift, reference: ast.Name) -> list[Edit]:
        if handed := self._through_launch(lift, reference):
            return handed
        call = call_of(reference)
        written = self._names[lift.code] if call else self._bound(lift, reference, [])
        edits = []
        if written != reference.id:
            edits.append(replace(reference, written))
        if call and lift.by_position:
            edits += prepend_arguments(call, _passing(lift))
        elif call and lift.captures:
            edits += add_argument(call, ", ".join(_passing(lift)))
        return edits

    def _through_launch(self, lift: Lift, site: ast.expr) -> list[Edit]:
        """Returns the edits with which the launch at the site passes the captures, if it can."""
        send = launch_for_captures(self._plan, lift, site)
        if send is None:
            return []
        return hand_over(send, site, self._names[lift.code], list(lift.captures))

    def _bound(self, lift: Lift, site: ast.AST, defaults: list[str]) -> str:
        """Returns the lifted definition's name, in a `partial` if it has to be given anything."""
        name, given = self._names[lift.code], [*defaults, *_passing(lift)]
        if lift.by_position:
            given = [*_passing(lift), *defaults]
        if not given:
            return name
        partial = self._refer_to("functools.partial", site, "from functools import partial")
        return f"{partial}({name}, {', '.join(given)})"

    def _in_place(self, lift: Lift) -> list[Edit]:
        code = lift.code
        if isinstance(code, ast.Lambda) and (handed := self._through_launch(lift, code)):
            return handed
        defaults = []
        for parameter, default in computed_defaults(code):
            defaults.append(f"{parameter.arg}={edited(default, *span(default), self._mentions)}")
        value = self._bound(lift, code, defaults)
        if isinstance(code, ast.Lambda):
            return [replace(code, value)]
        return [replace(code, f"{code.name} = {value}")]

    # The lifted definitions.

    def _definition(self, lift: Lift) -> str:
        code, name = lift.code, self._names[lift.code]
        opening = [*map(import_line, lift.imports.values()), *self._copying(lift)]
        if isinstance(code, ast.Lambda):
            changes = [*self._mentions, *_new_parameters(lift, code)]
            return as_definition(code, name, changes=changes, opening=opening)
        changes = [*self._mentions, renamed(code, name), *dedented_docstrings(code)]
        if not isinstance(code, ast.ClassDef):
            return _dedented(lift, code, [*changes, *_function_changes(lift, code, opening)])
        changes += kept_as_attributes(code, list(lift.captures), by_position=lift.by_position)
        written = _dedented(lift, code, changes)
        if opening:
            # The bases and the body need these imports as the class is defined.
            return "\n".join(opening) + definition_gap(module_of(code)) + written
        return written

    def _copying(self, lift: Lift) -> list[str]:
        """Returns the lines with which a worker takes its own copy of models and tensors."""
        if not lift.copied:
            return []
        names = ", ".join(lift.copied)
        value = names if len(lift.copied) == 1 else f"({names})"
        deepcopy = self._refer_to("copy.deepcopy", lift.code)
        line = f"{names} = {deepcopy}({value})  # or torch would share the memory between processes"
        if binding_of(lift.code) is None or len(lift.references or ()) == 1:
            return [line]
        # The parent may call it too, and must then change the originals.
        parent_process = self._refer_to("multiprocessing.parent_process", lift.code)
        return [f"if {parent_process}():", indent_unit(module_of(lift.code)) + line]


def _new_parameters(lift: Lift, function: Function | ast.Lambda) -> list[Edit]:
    if lift.by_position:
        return [with_positional_only(function, list(lift.captures)), *with_parameters(function, ())]
    return list(with_parameters(function, lift.captures))


def _passing(lift: Lift) -> list[str]:
    if lift.by_position:
        return list(lift.captures)
    return [f"{name}={name}" for name in lift.captures]


def _dedented(lift: Lift, code: Definition, changes: list[Edit]) -> str:
    """Returns the changed definition without its indent. Its comments go along, unless a variable takes its place."""
    if lift.references is None:
        first, last = line_start(code), span(code)[1]
    else:
        first, last = comment_start(code), line_end(code)
    return reindented(edited(code, first, last, changes), indent_of(code), "")


def _function_changes(lift: Lift, function: Function, opening: list[str]) -> list[Edit]:
    changes = [*_new_parameters(lift, function), *quoted_annotations(function)]
    for decorator in filter(is_wraps, function.decorator_list):
        changes.append(edit(source_of(decorator), line_start(decorator), line_end(decorator) + 1, ""))
    if opening:
        changes += insert_at_top(function, "\n".join(opening))
    declarations = [node for node in own_nodes(function) if isinstance(node, ast.Nonlocal)]
    # Where a semicolon follows, new lines may be put in its place.
    changes += [replace(declaration, "pass") for declaration in declarations if not stands_alone(declaration)]
    return changes + remove(filter(stands_alone, declarations))
