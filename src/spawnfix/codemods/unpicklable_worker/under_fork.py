"""Cures for a forked child, which has the parent's objects already and only needs a global name to find them by."""

import ast
from collections.abc import Iterator

from spawnfix.codemods.rule import Problem
from spawnfix.codemods.unpicklable_worker.naming import global_name, is_free_outside
from spawnfix.cures.fork_policy import is_cured_by_forking
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.blank_lines import gap_beside, room_above
from spawnfix.editing.definitions import as_definition, renamed
from spawnfix.editing.expressions import tuple_of
from spawnfix.editing.lines import indent_of, line_start, stands_alone
from spawnfix.editing.statements import edit, insert_before, replace
from spawnfix.editing.style import free_name, indent_unit
from spawnfix.old import contents, program_of
from spawnfix.processes.launches import Launch, Run
from spawnfix.processes.pickling import inherited_only
from spawnfix.syntax.closures import binding_of, computed_defaults, outer_reads, references
from spawnfix.syntax.flow import loops_around
from spawnfix.syntax.nodes import (
    Code,
    Function,
    ancestors,
    end,
    function_of,
    inside,
    root_name,
    source_of,
    start,
    statement_of,
    text,
)
from spawnfix.syntax.scopes import owner_of, scope_of


def will_fork(launch: Launch) -> bool:
    return launch.method == "fork" or is_cured_by_forking(launch)


def can_be_global(code: Code, runs: list[Run]) -> bool:
    """Whether the children are forked from the function that defines the code, after it did."""
    function, binding = function_of(code), binding_of(code)
    if not isinstance(function, Function) or scope_of(code).node is not function:
        return False
    if isinstance(code, ast.Lambda) and binding is None:
        statement = statement_of(code)
        is_plain = not computed_defaults(code) and isinstance(statement, ast.Expr | ast.Assign | ast.Return)
        return is_plain and all(will_fork(r.send.launch) and inside(code, r.send.launch.call) for r in runs)
    if binding is None or len(binding.scope.all(binding.name)) > 1 or not stands_alone(statement_of(code)):
        return False
    return all(start(read) > start(code) for read in references(binding)) and all(
        will_fork(launch := run.send.launch)
        and inside(launch.call, function)
        and end(code) < start(launch.call)
        and all(inside(launch.call, loop) for loop in loops_around(code))
        for run in runs
    )


def needs_closure(code: Code) -> bool:
    return not isinstance(code, ast.Lambda) or any(owner_of(read).parent for read in outer_reads(code))


def make_global(code: Code, taken: set[str]) -> tuple[str, Fix]:
    binding = binding_of(code)
    # Each function assigns the global just before its own launch, so several can use one name.
    keeps = binding is not None and is_free_outside(code, binding.name)
    name = binding.name if binding and keeps else global_name(code, taken, may_keep=False)
    taken.add(name)
    statement = statement_of(code)

    def steps() -> list[Edit]:
        if binding is None:
            assert isinstance(code, ast.Lambda)
            return [
                *insert_before(statement, f"{room_above(statement)}global {name}\n{as_definition(code, name)}\n"),
                replace(code, name),
            ]
        first = line_start(statement)
        edits = [
            edit(source_of(code), first, first, f"{indent_of(statement)}global {name}  # pickle finds it by name\n")
        ]
        if isinstance(code, ast.Lambda):
            edits.append(replace(statement, as_definition(code, name, indent_of(statement))))
        elif not keeps:
            edits.append(renamed(code, name))
        return edits + ([] if keeps else [replace(read, name) for read in references(binding)])

    return name, Fix(f"Declare `{name}` global", steps)


def wrappers_in_args(launch: Launch, taken: set[str]) -> Iterator[Problem]:
    """Locks and queues among the arguments of an XLA launch, which go through an executor's queue."""
    given, worker = launch.argument(launch.launcher.data[0]), launch.argument(launch.launcher.functions[0])
    if given is None or worker is None:
        return
    elements = given.elts if isinstance(given, ast.Tuple | ast.List) else [given]
    stuck = {
        element: what
        for run in launch.runs
        for element in elements
        for item in sorted(contents([element], run.at).certain, key=start)
        if isinstance(item, ast.Call) and (what := inherited_only(item))
    }
    if not stuck:
        return
    first = next(iter(stuck))
    fault = (
        f"PJRT pickles `args` even under fork, and `{text(first)}` holds {stuck[first]}: "
        "`objects should only be shared between processes through inheritance`."
    )
    is_plain = not any(isinstance(e, ast.Starred) for e in elements) and _is_lookup(worker)
    in_expression = any(isinstance(outer, ast.Lambda) for outer in ancestors(launch.call))
    if not will_fork(launch) or given in stuck or not is_plain or in_expression or not _is_in_function_or_cell(launch):
        yield Problem(first, f'{fault} Keep it in a global that the worker reads, and use `start_method="fork"`.')
        return
    name = free_name(program_of(given), f"start_{text(worker).rpartition('.')[2].strip('_')}", frozenset(taken))
    taken.add(name)
    fix = Fix("Let the children inherit it", lambda: _relay(launch, name, worker, given, list(stuck)))
    yield Problem(first, f"{fault} The fix launches `{name}`, which takes it from the forked process instead.", fix)


def _is_in_function_or_cell(launch: Launch) -> bool:
    scope = scope_of(launch.call)
    return scope.node is None or isinstance(scope.node, Function)


def _is_lookup(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and _is_lookup(node.value))


def _relay(launch: Launch, name: str, worker: ast.expr, given: ast.expr, stuck: list[ast.expr]) -> list[Edit]:
    """Launches a function that calls the worker with the inherited arguments among the pickled ones."""
    assert isinstance(given, ast.Tuple | ast.List)
    program = program_of(given)
    used = {root.id for node in (worker, *given.elts) if (root := root_name(node))}
    index = "index" if "index" not in used else free_name(program, "index")
    lines, own, passed = [], [index], [index]
    for number, element in enumerate(given.elts, 1):
        if element in stuck and _is_lookup(element):
            passed.append(text(element))
        elif element in stuck:
            passed.append(free_name(program, f"{name}_arg{number}"))
            lines.append(f"{passed[-1]} = {text(element)}\n")
        else:
            is_distinct = isinstance(element, ast.Name) and element.id not in own
            is_distinct &= all(getattr(root_name(node), "id", "") != text(element) for node in (worker, *stuck))
            own.append(text(element) if is_distinct else free_name(program, f"arg{number}"))
            passed.append(own[-1])
    lines += [f"global {name}"] if function_of(given) else []
    lines += [f"def {name}({', '.join(own)}):", f"{indent_unit(program)}return {text(worker)}({', '.join(passed)})"]
    kept = [text(e) for e in given.elts if e not in stuck]
    gap = gap_beside(statement_of(given))[1:]
    return [
        *insert_before(statement_of(launch.call), room_above(statement_of(launch.call)) + "\n".join(lines) + gap),
        replace(worker, name),
        replace(given, tuple_of(kept)),
    ]
