"""Ports that are not written out, but drawn: at random, or from the system."""

import ast

from spawnfix.codemods.fixed_port.rendezvous import Origin, Rendezvous
from spawnfix.program import Program
from spawnfix.syntax.nodes import Function, called_name, function_of, statement_of, walk

_RANDOM_DRAWS = ("random.randint", "random.randrange")
_OWN_GENERATORS = ("torch.", "numpy.")
"""Seeding these leaves Python's `random` as it was."""


def differs_by_rank(meeting: Rendezvous, origin: Origin) -> bool:
    """Tells whether each child draws a port of its own here."""
    program, launch = meeting.program, meeting.launch
    if not isinstance(origin.value, ast.expr) or origin.is_url or origin.only_if_unset:
        return False
    if not launch.launcher.torchrun_replaces or launch.count is None or program.constant(launch.count) == 1:
        return False
    if not meeting.joins or "1" in meeting.sizes:
        return False
    values = _computed_on_the_spot(program, origin.value)
    if not values or not all(_draws_port(meeting, value) for value in values):
        return False
    routes = launch.child_routes(origin.node) or program.routes(origin.node)
    return all(map(program.is_unconditional, routes))


def _computed_on_the_spot(program: Program, value: ast.expr) -> list[ast.expr]:
    """Returns the expressions behind a value, if they all stand in its own function and so run whenever it does."""
    while isinstance(value, ast.Call) and program.qualified_name(value.func) == "str" and value.args:
        value = value.args[0]
    if not isinstance(value, ast.Name):
        return [value]
    found = []
    for binding in program.bindings_behind(value):
        if binding.value is None or function_of(binding.value) is not function_of(value):
            return []
        found.append(binding.value)
    return found


def _draws_port(meeting: Rendezvous, value: ast.expr) -> bool:
    program = meeting.program
    if not isinstance(value, ast.Call):
        return False
    if program.qualified_name(value.func) in _RANDOM_DRAWS:
        return not _children_are_seeded(meeting)
    # A decorator may cache the port, and a cache can be filled before a fork.
    pickers = program.code_behind(value.func)
    is_plain = all(isinstance(picker, Function) and not picker.decorator_list for picker in pickers)
    return is_plain and is_free_port_value(program, value)


def _children_are_seeded(meeting: Rendezvous) -> bool:
    """Tells whether a child can seed `random`, so that all of them may draw the same number."""
    program = meeting.program
    if any(_may_seed(program, call) for call in meeting.child_calls):
        return True
    if not meeting.launch.imports_main:
        return False  # `random` seeds itself anew in a forked child.
    for module in program.modules_naming("seed"):
        for calls in module.index.calls.values():
            for call in calls:
                if _may_seed(program, call) and not all(route.is_main_only for route in program.routes(call)):
                    return True
    return False


def _may_seed(program: Program, call: ast.Call) -> bool:
    return "seed" in called_name(call) and not program.qualified_name(call.func).startswith(_OWN_GENERATORS)


def is_free_port_value(program: Program, value: ast.expr) -> bool:
    """Tells whether a value is always a port that the system was asked for."""
    for text in program.strings(value):
        if text.value is not None or not all(map(_asks_system, text.nodes)):
            return False
    return True


def _asks_system(node: ast.AST) -> bool:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        node = statement_of(node)  # This is the `port` of `_, port = sock.getsockname()`.
    called = [called_name(inner) for inner in walk(node) if isinstance(inner, ast.Call)]
    return any(word == "getsockname" or "free_port" in word for word in called)
