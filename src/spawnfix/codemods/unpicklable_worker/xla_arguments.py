"""Locks and queues among the arguments of an XLA launch, which go through an executor's queue even under fork."""

import ast
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.codemods.unpicklable_worker.under_fork import will_fork
from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.documents.edits import Edit
from spawnfix.editing.blank_lines import gap_beside, room_above
from spawnfix.editing.expressions import detached, tuple_of
from spawnfix.editing.statements import insert_before, replace
from spawnfix.editing.style import free_name, indent_unit
from spawnfix.processes.launches import Launch
from spawnfix.processes.pickling import inherited_only
from spawnfix.processes.signatures import arity_of
from spawnfix.program import Program
from spawnfix.syntax.nodes import (
    Function,
    ancestors,
    function_of,
    last_word,
    reading_order,
    root_name,
    statement_of,
    text,
)
from spawnfix.syntax.scopes import scope_of


def stuck_in_arguments(program: Program, launch: Launch, taken: set[str]) -> Problem | None:
    send = launch.sends[0]
    given = send.argument(send.handover.arguments)
    if launch.launcher.runtime != "XLA" or given is None or not send.functions or send.expects_error:
        return None
    stuck: dict[ast.expr, str] = {}
    elements = given.elts if isinstance(given, ast.Tuple | ast.List) else [given]
    for run in send.runs:
        for element in elements:
            for item in sorted(program.contents([element], run.at).certain, key=reading_order):
                if what := inherited_only(program, item):
                    stuck.setdefault(element, what)
    if not stuck:
        return None
    first = next(iter(stuck))
    fault = (
        f"PJRT pickles `args` even under fork, and `{text(first)}` holds {stuck[first]}: "
        "`objects should only be shared between processes through inheritance`."
    )
    remedy = _remedy(program, launch, given, list(stuck), taken)
    return Problem(first, f"{fault} {remedy.sentence}", remedy.fix, (launch,))


def _remedy(program: Program, launch: Launch, given: ast.expr, stuck: list[ast.expr], taken: set[str]) -> Remedy:
    worker = launch.sends[0].functions[0]
    if not isinstance(given, ast.Tuple | ast.List) or not _can_relay(program, launch, worker, given.elts):
        return Remedy('Keep it in a global that the worker reads, and use `start_method="fork"`.')
    name = free_name(program.main, f"start_{last_word(worker).strip('_')}", frozenset(taken))
    taken.add(name)
    fix = Fix("Let the children inherit it", partial(_relay, program, launch, name, given, stuck))
    return Remedy(f"The fix launches `{name}`, which takes it from the forked process instead.", fix)


def _can_relay(program: Program, launch: Launch, worker: ast.expr, elements: list[ast.expr]) -> bool:
    """Tells whether a function that calls the worker can be defined just before the launch, and be inherited."""
    if (
        not will_fork(program, launch)
        or not _is_lookup(worker)
        or any(isinstance(each, ast.Starred) for each in elements)
    ):
        return False
    in_lambda = any(isinstance(outer, ast.Lambda) for outer in ancestors(launch.call))
    return not in_lambda and isinstance(scope_of(launch.call).node, Function | None)


def _is_lookup(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and _is_lookup(node.value))


def _relay(
    program: Program, launch: Launch, name: str, given: ast.Tuple | ast.List, stuck: list[ast.expr]
) -> list[Edit]:
    """Launches a function that calls the worker with the inherited arguments among the pickled ones."""
    module, worker, statement = program.main, launch.sends[0].functions[0], statement_of(launch.call)
    index = "index"
    if index in _variables([worker, *given.elts]):
        index = free_name(module, index)
    inherited = _variables([worker, *stuck])
    lines, parameters, passed = [], [index], [index]
    for element, word in zip(given.elts, _parameter_names(program, launch, len(given.elts)), strict=True):
        if element not in stuck:
            if isinstance(element, ast.Name) and element.id not in (*parameters, *inherited):
                parameters.append(element.id)
            elif word not in (*parameters, *_variables([worker, *given.elts])):
                parameters.append(word)
            else:
                parameters.append(free_name(module, f"own_{word}"))
            passed.append(parameters[-1])
        elif _is_lookup(element):
            passed.append(text(element))
        else:
            passed.append(free_name(module, f"{name}_{word}"))
            lines.append(f"{passed[-1]} = {detached(element)}\n")
    if function_of(given):
        lines.append(f"global {name}")
    lines.append(f"def {name}({', '.join(parameters)}):")
    lines.append(f"{indent_unit(module)}return {detached(worker)}({', '.join(passed)})")
    definition = room_above(statement) + "\n".join(lines) + gap_beside(statement)[1:]
    pickled = [text(element) for element in given.elts if element not in stuck]
    return [*insert_before(statement, definition), replace(worker, name), replace(given, tuple_of(pickled))]


def _parameter_names(program: Program, launch: Launch, count: int) -> list[str]:
    """Returns what the worker calls the arguments after its index. Those that it does not name get a number."""
    invocation = launch.sends[0].invocation
    arity = arity_of(program, invocation, launch.runs[0].at) if invocation else None
    names = list(arity.names[1 : count + 1]) if arity else []
    return [*names, *(f"arg{number + 1}" for number in range(len(names), count))]


def _variables(values: list[ast.expr]) -> set[str]:
    """Returns the variables with which these expressions begin."""
    return {root.id for root in map(root_name, values) if root}
