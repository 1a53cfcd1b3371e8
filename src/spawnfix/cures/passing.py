"""Passes globals to children in plain code: as arguments, or through a pool's or a loader's initializer."""

import ast
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from spawnfix.cures.new_names import fit_for
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument, set_argument
from spawnfix.editing.definitions import with_parameters
from spawnfix.editing.expressions import append_items, tuple_of
from spawnfix.editing.imports import refer_to
from spawnfix.editing.indentation import indented
from spawnfix.editing.statements import insert_at_top
from spawnfix.editing.style import free_name, indent_unit
from spawnfix.libraries.effects import READ_NAMES_FROM_TEXT
from spawnfix.libraries.launchers import Pickler, Start
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.semantics.order import Route, precedes
from spawnfix.semantics.routes import routes
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import always_bound, resolve
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Function, function_of, has_unpacking, inside, moment_of, parent, statement_of, where
from spawnfix.syntax.scopes import Binding, owner_of, parameters, scope_of

_MOST_VALUES = 6


@dataclass
class Passing:
    """The change that passes values. A target is a variable, or an attribute of a class or a module."""

    edits: list[Edit] = field(default_factory=list)
    initializers: dict[str, list[str]] = field(default_factory=dict)
    """These new functions each set these targets."""
    definitions: list[str] = field(default_factory=list)
    """This is their code, which the caller puts where the children's code is."""


def why_not_passable(program: Program, launch: Launch, targets: Collection[str]) -> str | None:
    """Returns, as a clause, why plain code cannot give these to the launch's children."""
    first = min(targets)
    if len(targets) > _MOST_VALUES:
        return f"the children need {len(targets)} values"
    if _has_fresh_grandchildren(program, launch):
        return f"the children start processes of their own, which may need `{first}` too"
    if not _has_place(program, launch):
        return f"the launch ({where(launch.call)}) has no place for `{first}`"
    for target in sorted(targets):
        if not _is_ready(program, launch, target):
            return f"`{target}` does not have its value yet where the launch would pass it ({where(launch.call)})"
    return None


def _has_fresh_grandchildren(program: Program, launch: Launch) -> bool:
    own = [graph for each in launch.with_descendants for graph in each.children]
    if len(launch.offspring) > len(own):
        return True  # Another module starts them.
    return any(inner.imports_main and launch.children_run(inner.call) for inner in _inner_launches(program))


@fact
def _inner_launches(program: Program) -> list[Launch]:
    return [launch for launch in program.launches() if function_of(launch.call)]


def pass_values(program: Program, wanted: Mapping[Launch, list[str]]) -> Passing:
    """Gives each launch only what its own children lack, since the rest may not exist yet when it starts."""
    passing = Passing()
    by_worker: dict[Function, list[str]] = {}
    for launch, targets in wanted.items():
        if worker := open_worker(program, launch):
            by_worker[worker] = list(dict.fromkeys([*by_worker.get(worker, ()), *targets]))
        else:
            passing.edits += _by_initializer(program, passing, launch, targets, wanted)
    for worker, targets in by_worker.items():
        passing.edits += _by_argument(program, worker, targets)
    return passing


# Whether the launch has a place for values


def _is_ready(program: Program, launch: Launch, target: str) -> bool:
    """Tells whether the launch can name the target, and it then has the value that it has when the children start."""
    name = re.split(r"[.\[]", target)[0]
    senders = [launch]
    scopes = []
    if worker := open_worker(program, launch):
        senders += _senders(program, worker)  # Each of them has to pass the new argument.
        scopes.append(program.index.inner[worker])
    scopes += [scope_of(sender.call) for sender in senders]
    if any(scope.owner(name).parent is not None for scope in scopes):
        return False
    bindings = program.index.globals.all(name)
    setters = [write.node for write in program.writes_to(name) if write.binding or name != target]
    for sender in senders:
        if not all(_is_bound(sender, bindings, route) for route in _routes_of(sender, sender.call)):
            return False
        if setter_before_start(program, sender, setters):
            return False
    return True


def _routes_of(launch: Launch, node: ast.AST) -> list[Route]:
    if launch.serves_unseen_caller:
        return launch.sends[0].runs[0].routes_to(node)
    return routes(launch.entry, node)


def setter_before_start(program: Program, launch: Launch, setters: Iterable[ast.AST]) -> ast.AST | None:
    """Returns one of the nodes that can run between the launch's call and the start of its processes."""
    restarts = launch.argument(launch.launcher.restarts_with) is not None
    if launch.launcher.start is Start.CALL and not restarts:
        return None
    for run in launch.sends[0].runs:
        calls = [route for route in _routes_of(launch, launch.call) if run.at in (None, moment_of(route.first))]
        for setter in setters:
            for route in _routes_of(launch, setter):
                if any(call.position < route.position for call in calls) and (restarts or run.follows(route)):
                    return setter
    return None


def _is_bound(launch: Launch, bindings: list[Binding], route: Route) -> bool:
    """Tells whether one of the bindings is made on every path to the route."""
    deletions = [way for binding in bindings if binding.kind == "del" for way in _routes_of(launch, binding.node)]
    if any(precedes(way, route) for way in deletions):
        return False
    for binding in bindings:
        if binding.is_outer_write:
            ways = [way for way in _routes_of(launch, binding.node) if way.is_evident]
            is_made = any(way.position < route.position for way in ways)
            if is_made and parent(binding.statement) is function_of(binding.node):
                return True
        elif _is_always_bound(binding, route):
            return True
    return False


def _is_always_bound(binding: Binding, route: Route) -> bool:
    if function_of(route.first):  # A caller from outside has imported the whole module.
        return binding.kind != "del" and isinstance(parent(binding.statement), ast.Module)
    return always_bound(binding, statement_of(route.first))


def _has_place(program: Program, launch: Launch) -> bool:
    row = launch.launcher
    if has_unpacking(launch.call) or launch.subclass or launch.is_indirect or not launch.is_own:
        return False
    if row.pickler is Pickler.BY_VALUE:
        return False  # What dill sends has other globals than the functions that it calls.
    if row.initializer and not any(map(launch.argument, (row.initializer, row.arguments))):
        return True
    return open_worker(program, launch) is not None


def _worker_given(launch: Launch) -> ast.expr | None:
    functions = launch.launcher.functions
    return launch.argument(functions[0]) if functions else None


def open_worker(program: Program, launch: Launch) -> Function | None:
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
    return _senders_by_name(program).get(worker.name, [])


@fact
def _senders_by_name(program: Program) -> dict[str, list[Launch]]:
    found: dict[str, list[Launch]] = {}
    for launch in program.launches():
        given = _worker_given(launch)
        if launch.imports_main and isinstance(given, ast.Name) and module_of(given) is program.main:
            found.setdefault(given.id, []).append(launch)
    return found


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
    readers: list[ast.AST] = [*program.calls_to(*READ_NAMES_FROM_TEXT)]
    for read in program.index.reads[target]:
        if owner_of(read).parent is None and not inside(read, worker):
            readers.append(read)
    return any(any(map(sender.children_run, readers)) for sender in senders)


def _by_initializer(
    program: Program, passing: Passing, launch: Launch, targets: list[str], wanted: Mapping[Launch, list[str]]
) -> list[Edit]:
    name = next((name for name, own in passing.initializers.items() if own == targets), None)
    if name is None:
        has_loader = any(each.launcher.loads_data for each, own in wanted.items() if own == targets)
        name = _define_initializer(program, passing, targets, takes_number=has_loader)
    parameter = launch.launcher.initializer
    assert parameter and parameter[0]
    if not launch.launcher.loads_data:
        return add_argument(launch.call, f"{parameter[0]}={name}", f"initargs={tuple_of(targets)}")
    partial, imports = refer_to("functools.partial", launch.call, statement="from functools import partial")
    return [*imports, *set_argument(launch.call, parameter[0], None, f"{partial}({name}, {', '.join(targets)})")]


def _define_initializer(program: Program, passing: Passing, targets: list[str], *, takes_number: bool) -> str:
    names, wanted = _parameter_names(program, targets), "init_worker"
    if len(targets) == 1 and targets != ["value"]:
        names, wanted = {targets[0]: "value"}, f"set_{_as_word(targets[0])}"
    name = free_name(program.main, fit_for(program, program.main, wanted), frozenset(passing.initializers))
    listed = [*names.values(), *(["_worker_id=None"] if takes_number else [])]
    body = indented(_assignments(names), indent_unit(program.main))
    passing.initializers[name] = targets
    passing.definitions.append(f"def {name}({', '.join(listed)}):\n{body}")
    return name


def _parameter_names(program: Program, targets: list[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for target in targets:
        names[target] = free_name(program.main, f"parent_{_as_word(target)}", frozenset(names.values()))
    return names


def _as_word(target: str) -> str:
    return "_".join(re.findall(r"\w+", target)).strip("_").lower()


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
