"""Sends globals to children in the plainest way that fits: an argument, a pool's initializer, or their `_config`."""

import ast
import re
from collections.abc import Collection

from spawnfix.cures.contexts import make_in_context
from spawnfix.cures.inheritance import inherit, inherited_names, needs_copy
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument
from spawnfix.editing.definitions import with_parameters
from spawnfix.editing.expressions import append_items, tuple_of
from spawnfix.editing.indentation import indented
from spawnfix.editing.statements import define_before, insert_at_top
from spawnfix.editing.style import free_name, indent_unit, literal
from spawnfix.processes.gaps.gap import Gap
from spawnfix.processes.gaps.locks import made_for_fork
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.semantics.order import Route, precedes
from spawnfix.syntax.flow import always_bound, resolve
from spawnfix.syntax.nodes import (
    Function,
    function_of,
    has_unpacking,
    inside,
    parent,
    statement_of,
    top_statement,
    walk,
)
from spawnfix.syntax.parts import Attribute
from spawnfix.syntax.scopes import Binding, owner_of, parameters, scope_of


def fits(program: Program, gap: Gap) -> bool:
    """Tells whether a hand-over can close the gap.

    Classes and modules are pickled by name, so their attributes can only travel one by one, as arguments.
    """
    if not _goes_by_name(program, gap):
        return not gap.elsewhere
    is_itemized = bool(gap.writes) and all(write.keys and write.name == gap.name for write in gap.writes)
    return is_itemized and _takes_arguments(program, gap.launch) and _is_ready(program, gap)


def hand_over(program: Program, gaps: list[Gap]) -> list[Edit]:
    by_launch: dict[Launch, list[Gap]] = {}
    for gap in gaps:
        by_launch.setdefault(gap.launch, []).append(gap)
    must_inherit = bool(inherited_names(program)) or any(_has_grandchildren(program, each) for each in by_launch)

    inherited: list[Gap] = []
    passed: dict[Function | None, list[Gap]] = {}
    for launch, own in by_launch.items():
        is_plain = not must_inherit and _takes_arguments(program, launch)
        is_plain = is_plain and all(_is_ready(program, gap) and not needs_copy(program, gap) for gap in own)
        for gap in own:
            if is_plain or _goes_by_name(program, gap):
                passed.setdefault(_open_worker(program, launch), []).append(gap)
            else:
                inherited.append(gap)

    edits = inherit(program, inherited) if inherited else []
    for worker, own in passed.items():
        if worker:
            edits += _by_argument(program, worker, _targets(program, own))
        else:
            edits += _by_initializer(program, own)
    return edits + _matching_contexts(program, gaps)


def _has_grandchildren(program: Program, launch: Launch) -> bool:
    return any(inner.imports_main and launch.children_run(inner.call) for inner in program.launches())


def _goes_by_name(program: Program, gap: Gap) -> bool:
    return any(binding.kind in ("class", "function", "import") for binding in program.index.globals.all(gap.name))


def _targets(program: Program, gaps: list[Gap]) -> list[str]:
    """Returns what the children have to assign, as code: a variable, or a part of a class or a module."""
    found = []
    for gap in gaps:
        if _goes_by_name(program, gap):
            found += [gap.name + _part(program, write.keys[0]) for write in gap.writes]
        else:
            found.append(gap.name)
    return list(dict.fromkeys(found))


def _part(program: Program, key: object) -> str:
    if isinstance(key, Attribute):
        return f".{key.name}"
    if isinstance(key, str):
        return f"[{literal(program.main, key)}]"
    return f"[{key!r}]"


# Whether the launch has a place for values


def _is_ready(program: Program, gap: Gap) -> bool:
    """Tells whether the launch can name the variable, and it has got its value by then."""
    senders = [gap.launch]
    scopes = []
    if worker := _open_worker(program, gap.launch):
        senders += _senders(program, worker)  # Each of them has to pass the new argument.
        scopes.append(program.index.inner[worker])
    scopes += [scope_of(sender.call) for sender in senders]
    if any(scope.owner(gap.name).parent is not None for scope in scopes):
        return False
    launching = program.routes(gap.launch.call)
    for write in gap.writes:
        if not any(_comes_first(route, launching) for route in program.routes(write.node)):
            return False
    bindings = program.index.globals.all(gap.name)
    sending = []
    for sender in senders:
        sending += program.routes(sender.call)
    return all(_is_bound(bindings, route) for route in sending)


def _comes_first(route: Route, others: list[Route]) -> bool:
    return any(precedes(route, other) for other in others)


def _is_bound(bindings: list[Binding], route: Route) -> bool:
    """Tells whether one of the bindings is made on every path to the route."""
    for binding in bindings:
        if binding.is_outer_write:
            if parent(binding.statement) is function_of(binding.node):
                return True
        elif always_bound(binding, statement_of(route.first)):
            return True
    return False


def _takes_arguments(program: Program, launch: Launch) -> bool:
    row = launch.launcher
    if has_unpacking(launch.call) or launch.subclass or launch.is_indirect or row.arguments is None:
        return False
    is_bare_pool = bool(row.tasks) and not any(map(launch.argument, (*row.functions, *row.data)))
    return is_bare_pool or _open_worker(program, launch) is not None


def _worker_given(launch: Launch) -> ast.expr | None:
    functions = launch.launcher.functions
    return launch.argument(functions[0]) if functions else None


def _open_worker(program: Program, launch: Launch) -> Function | None:
    """Returns the function that each child calls first, if only launches name it, so it can take more parameters."""
    given = _worker_given(launch)
    if not isinstance(given, ast.Name):
        return None
    bindings = resolve(given)
    if len(bindings) != 1 or not bindings[0].is_global:
        return None
    worker = bindings[0].node
    if not isinstance(worker, Function) or worker.decorator_list:
        return None
    count = len(worker.args.args)
    if worker.args.defaults or len(parameters(worker)) != count:
        return None
    senders = _senders(program, worker)
    if len(senders) != len(program.index.reads[worker.name]):
        return None
    if len(program.index.globals.all(worker.name)) > 1:
        return None  # Some of the launches mean another function of that name.
    return worker if all(_lists_arguments(sender, count) for sender in senders) else None


def _senders(program: Program, worker: Function) -> list[Launch]:
    reads = program.index.reads[worker.name]
    return [launch for launch in program.importing_launches() if _worker_given(launch) in reads]


def _lists_arguments(launch: Launch, count: int) -> bool:
    """Tells whether the launch writes out this many arguments for its worker, where more can be added."""
    row = launch.launcher
    if row.arguments is None or launch.argument(row.keywords) or has_unpacking(launch.call):
        return False
    match launch.argument(row.arguments):
        case None:
            return count == int(row.passes_rank)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return count == len(items) + row.passes_rank and not any(isinstance(item, ast.Starred) for item in items)
    return False


# The edits


def _by_argument(program: Program, worker: Function, targets: list[str]) -> list[Edit]:
    """Gives the worker a parameter for each target. A variable that only the worker reads keeps its name."""
    senders = _senders(program, worker)
    assigned = [target for target in targets if _must_stay_global(program, worker, senders, target)]
    names = _parameter_names(program, assigned)
    edits = list(with_parameters(worker, [names.get(target, target) for target in targets]))
    if assigned:
        edits += insert_at_top(worker, _assignments(names, program.index.inner[worker].declared))
    for sender in senders:
        edits += _pass_along(sender, targets)
    return edits


def _must_stay_global(program: Program, worker: Function, senders: list[Launch], target: str) -> bool:
    if not target.isidentifier() or target in program.index.inner[worker].declared:
        return True
    if target in program.index.globals.outer_writes:
        return True
    readers: list[ast.AST] = [*program.calls_to("globals")]
    for read in program.index.reads[target]:
        if owner_of(read).parent is None and not inside(read, worker):
            readers.append(read)
    return any(any(map(sender.children_run, readers)) for sender in senders)


def _by_initializer(program: Program, gaps: list[Gap]) -> list[Edit]:
    """Gives each pool only what its own children lack, since the rest may not exist yet when it starts."""
    initializers: dict[tuple[str, ...], str] = {}
    definitions = []
    edits: list[Edit] = []
    for pool in dict.fromkeys(gap.launch for gap in gaps):
        lacked = _targets(program, [gap for gap in gaps if gap.launch is pool])
        targets = [target for target in _targets(program, gaps) if target in lacked]
        name = initializers.get(tuple(targets))
        if name is None:
            name = free_name(program.main, "init_worker", frozenset(initializers.values()))
            initializers[tuple(targets)] = name
            names = _parameter_names(program, targets)
            body = indented(_assignments(names), indent_unit(program.main))
            definitions.append(f"def {name}({', '.join(names.values())}):\n{body}")
        edits += add_argument(pool.call, f"initializer={name}", f"initargs={tuple_of(targets)}")
    return [define_before(top_statement(gaps[0].launch.call), "\n\n\n".join(definitions)), *edits]


def _parameter_names(program: Program, targets: list[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for target in targets:
        wanted = "parent_" + "_".join(re.findall(r"\w+", target)).lower()
        names[target] = free_name(program.main, wanted, frozenset(names.values()))
    return names


def _assignments(names: dict[str, str], declared: Collection[str] = ()) -> str:
    """Returns the lines that give each target the value of its parameter."""
    lines = [f"{target} = {name}" for target, name in names.items()]
    if variables := [target for target in names if target.isidentifier() and target not in declared]:
        lines.insert(0, f"global {', '.join(variables)}")
    return "\n".join(lines)


def _pass_along(launch: Launch, targets: list[str]) -> list[Edit]:
    parameter = launch.launcher.arguments
    assert parameter is not None
    given = launch.argument(parameter)
    if isinstance(given, ast.Tuple | ast.List):
        return append_items(given, targets)
    return add_argument(launch.call, f"{parameter[0]}={tuple_of(targets)}")


def _matching_contexts(program: Program, gaps: list[Gap]) -> list[Edit]:
    """Takes the locks that are handed over from the children's context, since one made for a fork cannot be sent."""
    methods: dict[ast.Call, str] = {}
    for gap in gaps:
        held: list[ast.AST] = []
        for binding in program.index.globals.all(gap.name):
            held += program.contents_of_variable(binding).certain
            if binding.value:
                held += walk(binding.value)
        methods |= dict.fromkeys(made_for_fork(program, held), gap.launch.method)
    edits = []
    for maker, method in methods.items():
        edits += make_in_context(program, maker, method)
    return edits
