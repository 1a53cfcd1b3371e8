"""Sends globals to children in the plainest way that fits: an argument, a pool's initializer, or their `_config`."""

import ast
import re
from collections.abc import Iterator

from spawnfix.cures.contexts import make_in_context
from spawnfix.cures.inheritance import inherit, is_inherited, needs_copy
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument
from spawnfix.editing.definitions import with_parameters
from spawnfix.editing.expressions import append_items, tuple_of
from spawnfix.editing.indentation import indented
from spawnfix.editing.statements import define_before, insert_at_top
from spawnfix.editing.style import free_name, indent_unit, literal
from spawnfix.old import Hidden, children_of, comes_before, default_method, program_of, routes, spawning
from spawnfix.processes.launches import Launch
from spawnfix.processes.primitives import default_context_primitives
from spawnfix.program import Program
from spawnfix.syntax.flow import always_bound, resolve
from spawnfix.syntax.nodes import Function, function_of, has_unpacking, inside, parent, statement_of, top_statement
from spawnfix.syntax.scopes import parameters, scope_of


def fits(item: Hidden) -> bool:
    """Classes and modules are pickled by name, so their attributes can only travel one by one, as arguments."""
    if not _is_holder(item):
        return not item.elsewhere
    is_itemized = all(write.part and write.name == item.name for write in item.writes)
    return is_itemized and _takes_arguments(item.launch) and _is_ready(item)


def hand_over(program: Program, items: list[Hidden]) -> list[Edit]:
    by_launch: dict[Launch, list[Hidden]] = {}
    for item in items:
        by_launch.setdefault(item.launch, []).append(item)
    inherited: list[Hidden] = []
    by_entry: dict[Function | None, dict[Launch, list[str]]] = {}
    has_grandchildren = any(children_of(program, a).run(b.call) for a in by_launch for b in spawning(program))
    for launch, own in by_launch.items():
        is_plain = not has_grandchildren and not is_inherited(program) and _takes_arguments(launch)
        is_plain = is_plain and all(_is_ready(item) and not needs_copy(item) for item in own)
        inherited += [item for item in own if not is_plain and not _is_holder(item)]
        if targets := [target for item in own if is_plain or _is_holder(item) for target in _targets(item)]:
            by_entry.setdefault(_entry(launch), {})[launch] = targets
    edits = inherit(program, inherited) if inherited else []
    for entry, launches in by_entry.items():
        targets = list(dict.fromkeys(target for own in launches.values() for target in own))
        edits += _by_argument(entry, targets) if entry else _by_initializer([*launches], targets)
    return edits + list(_matching_contexts(program, items))


def _is_holder(item: Hidden) -> bool:
    bindings = program_of(item.launch.call).index.globals.all(item.name)
    return any(binding.kind in ("class", "function", "import") for binding in bindings)


def _targets(item: Hidden) -> list[str]:
    if not _is_holder(item):
        return [item.name]
    program = program_of(item.launch.call)
    return [item.name + _step(program, write.part[0]) for write in item.writes]


def _step(program: Program, step: str) -> str:
    """An attribute or an item, with a text key in the program's quotes."""
    return f"[{literal(program, ast.literal_eval(step[1:-1]))}]" if step.startswith(("['", '["')) else step


def _is_ready(item: Hidden) -> bool:
    """Whether the launch can name the variable, and it is bound by then, for good."""
    call = item.launch.call
    program = program_of(call)
    entry = _entry(item.launch)
    places = [scope_of(call), *([program.index.inner[entry]] if entry else [])]
    if any(scope.owner(item.name).parent is not None for scope in places):
        return False
    ways = routes(call)
    if not all(any(comes_before(r, way) for r in routes(w.node) for way in ways) for w in item.writes):
        return False
    return all(
        any(
            (parent(b.statement) is function_of(b.node)) if b.is_outer_write else always_bound(b, statement_of(way[0]))
            for b in program.index.globals.all(item.name)
        )
        for way in ways
    )


def _takes_arguments(launch: Launch) -> bool:
    if (
        has_unpacking(launch.call)
        or launch.subclass
        or launch.is_indirect
        or launch.launcher.family in ("loader", "map")
    ):
        return False
    is_bare_pool = launch.launcher.family in ("pool", "executor") and not any(
        launch.argument(parameter) for parameter in (*launch.launcher.functions, *launch.launcher.data)
    )
    return is_bare_pool or _entry(launch) is not None


def _entry(launch: Launch) -> Function | None:
    """The function that each child calls first, if it can take more parameters: only launches ever name it."""
    given = launch.argument(launch.launcher.functions[0])
    bindings = resolve(given) if isinstance(given, ast.Name) else []
    if len(bindings) != 1 or not bindings[0].is_global or not isinstance(entry := bindings[0].node, Function):
        return None
    signature = entry.args
    if entry.decorator_list or signature.defaults or len(parameters(entry)) != len(signature.args):
        return None
    senders = _senders(entry)
    if len(senders) != len(program_of(entry).index.reads[entry.name]):
        return None
    return entry if all(_count_given(sender) == len(signature.args) for sender in senders) else None


def _senders(entry: Function) -> list[Launch]:
    reads = program_of(entry).index.reads[entry.name]
    return [launch for launch in spawning(program_of(entry)) if launch.argument(launch.launcher.functions[0]) in reads]


def _count_given(launch: Launch) -> int | None:
    values, *others = (launch.argument(parameter) for parameter in launch.launcher.data)
    if any(others) or has_unpacking(launch.call) or not isinstance(values, ast.Tuple | ast.List | None):
        return None
    elements = values.elts if values else []
    if any(isinstance(element, ast.Starred) for element in elements):
        return None
    return len(elements) + launch.launcher.passes_rank


def _by_argument(entry: Function, targets: list[str]) -> list[Edit]:
    """A variable that only the worker reads becomes a parameter of the same name."""
    program, senders = program_of(entry), _senders(entry)
    declared = program.index.inner[entry].declared
    reads = [read for s in senders for target in targets for read in children_of(program, s).reads.get(target, ())]
    shared = {read.id for read in reads if function_of(read) is not entry and not inside(read, entry)}
    assigned = [
        t
        for t in targets
        if not t.isidentifier() or t in shared or t in declared or program.index.globals.outer_writes.get(t)
    ]
    names = _parameter_names(program, assigned)
    edits = list(with_parameters(entry, [names.get(target, target) for target in targets]))
    if assigned:
        edits += insert_at_top(entry, _assignments(names, declared=frozenset(declared)))
    return edits + [change for sender in senders for change in _pass_along(sender, targets)]


def _by_initializer(pools: list[Launch], targets: list[str]) -> list[Edit]:
    program = program_of(pools[0].call)
    name, names = free_name(program, "init_worker"), _parameter_names(program, targets)
    code = f"def {name}({', '.join(names.values())}):\n{indented(_assignments(names), indent_unit(program))}"
    edits = [define_before(top_statement(pools[0].call), code)]
    for pool in pools:
        edits += add_argument(pool.call, f"initializer={name}", f"initargs={tuple_of(targets)}")
    return edits


def _parameter_names(program: Program, targets: list[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for target in targets:
        wanted = "parent_" + "_".join(re.findall(r"\w+", target)).lower()
        names[target] = free_name(program, wanted, frozenset(names.values()))
    return names


def _assignments(names: dict[str, str], declared: frozenset[str] = frozenset()) -> str:
    variables = [target for target in names if target.isidentifier() and target not in declared]
    lines = [f"global {', '.join(variables)}"] if variables else []
    return "\n".join([*lines, *(f"{target} = {name}" for target, name in names.items())])


def _pass_along(launch: Launch, targets: list[str]) -> list[Edit]:
    parameter = launch.launcher.data[0]
    values = launch.argument(parameter)
    if not isinstance(values, ast.Tuple | ast.List):
        return add_argument(launch.call, f"{parameter[0]}={tuple_of(targets)}")
    return append_items(values, targets)


def _matching_contexts(program: Program, items: list[Hidden]) -> Iterator[Edit]:
    """A lock that was made for forked children cannot be sent to spawned ones."""
    methods = {item.name: item.launch.method for item in items}
    for call in default_context_primitives(program):
        for name, method in methods.items():
            holds = any(b.value and inside(call, b.value) for b in program.index.globals.all(name))
            if holds and default_method(program, call).name == "fork":
                yield from make_in_context(call, method)
                break
