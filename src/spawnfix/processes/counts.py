"""The number of processes that a launch is given, and the other places that use the same number."""

import ast

from spawnfix.libraries.xla import DEVICE_COUNTERS, WORLD_SIZES
from spawnfix.processes.launches import Launch
from spawnfix.project.entry import Entry
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.parsers import flags_of, options
from spawnfix.semantics.references import modules_naming
from spawnfix.semantics.values import constant, origins
from spawnfix.syntax.conditions import UNKNOWN, enclosing_tests
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import argument, called_name


def asks_runtime(entry: Entry, node: ast.AST) -> bool:
    """Tells whether this is torch_xla's own count of the devices or replicas."""
    if not isinstance(node, ast.Call):
        return False
    name = qualified_name(entry, node.func)
    if name == "len" and node.args:
        return any(origin is not node and asks_runtime(entry, origin) for origin in origins(entry, node.args[0]))
    return name in DEVICE_COUNTERS or name in WORLD_SIZES


def option_default(entry: Entry, node: ast.AST) -> object:
    """Returns the default of the command-line option behind `args.name`, or else UNKNOWN."""
    if isinstance(node, ast.Attribute):
        return _option_defaults(entry).get(node.attr, UNKNOWN)
    return UNKNOWN


@fact
def _option_defaults(entry: Entry) -> dict[str, object]:
    found = {}
    # The entry's own options come last, so that they win.
    for module in reversed(modules_naming(entry, "add_argument", "add_option")):
        for option in options(entry, module):
            if constant(entry, argument(option, "required")) is True:
                continue
            default = argument(option, "default")
            for flag in flags_of(option):
                if flag.startswith("--"):
                    found[flag[2:].replace("-", "_")] = constant(entry, default) if default else None
    return found


def is_count_left_open(launch: Launch) -> bool:
    """Tells whether the count is an option that is declared out of sight, or is passed only under a condition."""
    entry, count = launch.entry, launch.count
    if count is None:
        return False
    if not set(enclosing_tests(count)) <= set(enclosing_tests(launch.call)):
        return True
    return all(_is_unseen_option(entry, origin) for origin in origins(entry, count))


def _is_unseen_option(entry: Entry, node: ast.AST) -> bool:
    if not isinstance(node, ast.Attribute) or node.attr in _option_defaults(entry):
        return False
    return any(isinstance(origin, ast.Call) and "parse" in called_name(origin) for origin in origins(entry, node.value))


def is_same_count(launch: Launch, node: ast.expr, *, by_value: bool = True) -> bool:
    """Tells whether an expression is the launch's count: the same variable or entry, or `by_value` an equal literal."""
    entry, count = launch.entry, _written_count(launch)
    if count is None:
        return False
    counts = origins(entry, count)
    sources = []
    for run in launch.runs:
        sources += origins(entry, node, run.inside)
    if not set(counts).isdisjoint(sources):
        return True
    keys = {_key(each) for each in (count, *counts)} - {None}
    if any(_key(each) in keys for each in (node, *sources)):
        return True
    numbers = {constant(entry, each) for each in counts} - {None, 1, UNKNOWN}
    return by_value and all(constant(entry, source) in numbers for source in sources)


def _written_count(launch: Launch) -> ast.expr | None:
    """Returns the count, and of `1 if cores == 1 else None`, which a fix writes, the `cores`."""
    match launch.count:
        case ast.IfExp(test=ast.Compare(left=count), body=ast.Constant(value=1), orelse=ast.Constant(value=None)):
            return count
    return launch.count


def _key(node: ast.AST) -> str | None:
    """Returns `cores` for `flags["cores"]` and `flags.cores`, since workers often get settings under another name."""
    match node:
        case ast.Subscript(slice=ast.Constant(value=str(key))) | ast.Attribute(attr=key):
            return key
    return None
