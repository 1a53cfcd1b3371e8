"""The number of processes that a launch is given, and the other places that use the same number."""

import ast
from collections.abc import Iterator

from spawnfix.libraries.xla import DEVICE_COUNTERS, WORLD_SIZES
from spawnfix.old import constant, imported_modules, origins, program_of, qualified_name, threaded
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.conditions import UNKNOWN
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import argument, called_name
from spawnfix.syntax.scopes import parameters


def asks_runtime(node: ast.AST) -> bool:
    """Whether this is torch_xla's own count of the devices or replicas."""
    if not isinstance(node, ast.Call):
        return False
    if qualified_name(node.func) == "len" and node.args:
        return any(map(asks_runtime, (origin for origin in origins(node.args[0]) if origin is not node)))
    return qualified_name(node.func) in DEVICE_COUNTERS | WORLD_SIZES


@threaded
def option_default(program: Program, node: ast.AST) -> object:
    """The default of the command-line option behind `args.name`, else UNKNOWN."""
    return _option_defaults(program_of(node)).get(node.attr, UNKNOWN) if isinstance(node, ast.Attribute) else UNKNOWN


def is_unseen_option(node: ast.AST) -> bool:
    """Whether this is `args.name` from a parser whose options are declared out of sight."""
    if not isinstance(node, ast.Attribute) or node.attr in _option_defaults(program_of(node)):
        return False
    return any(isinstance(origin, ast.Call) and "parse" in called_name(origin) for origin in origins(node.value))


@fact
def _option_defaults(program: Program) -> dict[str, object]:
    found = {}
    for module in (*imported_modules(program), program):
        for call in module.index.calls.get("add_argument", ()):
            default = argument(call, "default")
            is_optional = constant(argument(call, "required")) is not True
            for flag in map(constant, call.args):
                if isinstance(flag, str) and flag.startswith("--") and is_optional:
                    found[flag[2:].replace("-", "_")] = constant(default) if default else None
    return found


def is_same_count(node: ast.expr, launch: Launch, *, by_value: bool = True) -> bool:
    """Whether an expression is the launch's count: the same variable or entry, or if allowed an equal literal."""
    count = _written_count(launch)
    if count is None:
        return False
    theirs, ours = origins(count), list(_origins_in_worker(node, launch))
    keys = {_key(other) for other in (count, *theirs)} - {None}
    if not set(theirs).isdisjoint(ours) or any(_key(own) in keys for own in (node, *ours)):
        return True
    numbers = {constant(origin) for origin in theirs} - {None, 1, UNKNOWN}
    return by_value and all(constant(origin) in numbers for origin in ours)


def _written_count(launch: Launch) -> ast.expr | None:
    match launch.count:
        case ast.IfExp(test=ast.Compare(left=count), body=ast.Constant(value=1), orelse=ast.Constant(value=None)):
            return count
    return launch.count


def _origins_in_worker(node: ast.expr, launch: Launch) -> Iterator[ast.AST]:
    """Like `origins`, but a worker's parameter comes from the launch's `args`."""
    sent = argument(launch.call, "args", 1)
    values = sent.elts if isinstance(sent, ast.Tuple | ast.List) else []
    received: dict[ast.AST, ast.expr] = {
        parameter: value
        for worker in launch.workers
        if not isinstance(worker, ast.ClassDef)
        for parameter, value in zip(parameters(worker)[1:], values, strict=False)
    }
    for origin in origins(node):
        yield from origins(received[origin]) if origin in received else [origin]


def _key(node: ast.AST) -> object:
    """`cores` in `flags["cores"]` or `flags.cores`: a worker often gets the same settings under another name."""
    match node:
        case ast.Subscript(slice=ast.Constant(value=str(key))) | ast.Attribute(attr=key):
            return key
    return None
