"""A child runs the script's top level once more, to its end. Where that leaves it with more than a fork has."""

import ast
from collections.abc import Iterator

from spawnfix.libraries.exports import OFTEN_REPLACED_BUILTINS
from spawnfix.processes.environment import environment_reads, environment_writes, variables_named
from spawnfix.processes.gaps.imported_state import runs_at_import
from spawnfix.processes.launches import Launch
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.defining import registers_itself
from spawnfix.syntax.guards import guard_of
from spawnfix.syntax.nodes import Definition, function_of, inside, parent, start, statement_of, where


def doubts_about_replaying(launch: Launch) -> Iterator[str]:
    """Yields each such place, as a clause."""
    entry = launch.entry
    for variable, read in _reads_of_replaced_variables(entry):
        yield f"each child reads `{variable}` at {where(read)}, after the parent has changed it"
    yield from doubts_about_later_code(launch)


def doubts_about_later_code(launch: Launch) -> Iterator[str]:
    """Yields the definitions and imports below the launch that its children can notice without naming them."""
    entry = launch.entry
    first = min((start(route.first) for run in launch.runs for route in run.start_routes), default=None)
    for statement in entry.main.index.statements:
        if first is None or start(statement) <= first or guard_of(statement):
            continue
        if isinstance(statement, Definition) and (registers_itself(entry, statement) or _is_heir(launch, statement)):
            yield f"the children find `{statement.name}` ({where(statement)}) registered before the parent does"
        if statement in entry.main.index.star_imports and (replaced := OFTEN_REPLACED_BUILTINS & _names_read(launch)):
            yield f"the import at {where(statement)} may replace the children's `{min(replaced)}` before its time"


def _is_heir(launch: Launch, definition: Definition) -> bool:
    bases = definition.bases if isinstance(definition, ast.ClassDef) else []
    return "__subclasses__" in launch.words and any(own_code(launch.entry, base) for base in bases)


def _names_read(launch: Launch) -> set[str]:
    return {node.id for node in launch.child_nodes if isinstance(node, ast.Name)}


def _reads_of_replaced_variables(entry: Entry) -> Iterator[tuple[str, ast.expr]]:
    """Yields where the top level keeps a variable of the environment that it then sets. A child inherits the latter."""
    for variable in variables_named(entry):
        writes = [each for each in environment_writes(entry, variable) if runs_at_import(entry, each.node)]
        for read in environment_reads(entry, variable):
            statement = statement_of(read)
            if function_of(read) or guard_of(read) or not isinstance(statement, ast.Assign | ast.AnnAssign):
                continue
            for write in writes:
                if inside(write.node, statement):
                    if parent(read) is not statement:
                        yield variable, read
                elif start(write.node) > start(read) and not _puts_back(statement, write.value):
                    yield variable, read


def _puts_back(assignment: ast.Assign | ast.AnnAssign, value: ast.expr | str | None) -> bool:
    """Tells whether the variable is set to just what was read, as a default is."""
    match assignment, value:
        case ast.Assign(targets=[ast.Name(id=kept)], value=ast.Call(func=ast.Attribute())), ast.Name(id=given):
            return kept == given
    return False
