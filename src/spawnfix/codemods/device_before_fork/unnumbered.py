"""`torch.device("xla")` for a device that the parent only keeps: it starts nothing, and is each replica's own."""

import ast

from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.documents.edits import Edit
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import replace
from spawnfix.editing.style import literal
from spawnfix.libraries.xla import DEVICE_GETTERS, KEEP_OR_SHOW_DEVICE, TAKE_ANY_DEVICE
from spawnfix.processes.sides import modules_of_parent
from spawnfix.processes.xla_usage import xla_launches
from spawnfix.program import Program
from spawnfix.semantics.order import Route
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    arguments,
    called_name,
    function_of,
    inside,
    last_word,
    parent,
    statement_of,
    walk,
    where,
)


def unnumbered_cure(program: Program, getter: ast.Call) -> Remedy | None:
    if program.qualified_name(getter.func) not in DEVICE_GETTERS or arguments(getter) or not _is_kept(program, getter):
        return None
    if use := _first_early_use(program, getter):
        return Remedy(f"The parent needs the device at {where(use)}. Move both into the worker.")
    nodes = dict.fromkeys(program.main.nodes)
    for launch in xla_launches(program):
        nodes |= launch.child_nodes
    numbered = [node for node in nodes if _needs_number(program, node) and _may_be(program, node, getter)]
    if any(module_of(node) is not program.main or node is getter for node in numbered):
        return None

    def steps() -> list[Edit]:
        name, edits = refer_to("torch.device", getter)
        edits.append(replace(getter, f"{name}({literal(program.main, 'xla')})"))
        for node in numbered:
            ask, imports = refer_to(program.qualified_name(getter.func), node)
            edits += [*imports, replace(node, f"{ask}()")]
        return edits

    sentence = 'The fix uses `torch.device("xla")`, which starts nothing and means each worker\'s own device.'
    return Remedy(sentence, Fix("Name the device without asking for it", steps))


def _is_kept(program: Program, getter: ast.Call) -> bool:
    """Tells whether the device is returned, or assigned at the top level or in a function that launches."""
    statement = statement_of(getter)
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        return function_of(getter) in (None, *(function_of(launch.call) for launch in xla_launches(program)))
    return isinstance(statement, ast.Return)


def _first_early_use(program: Program, getter: ast.Call) -> ast.AST | None:
    """Returns the first call in which the parent gives the device to a library before a launch."""
    routes: list[Route] = []
    for launch in xla_launches(program):
        for module in modules_of_parent(launch):
            for node in module.nodes:
                if isinstance(node, ast.Call) and _uses_device(program, node, getter):
                    routes += launch.routes_before(node)
    taken = [route for route in routes if route.is_evident and not program.is_switched_off(route)]
    return min(taken, key=lambda route: route.position).node if taken else None


def _uses_device(program: Program, call: ast.Call, getter: ast.Call) -> bool:
    if called_name(call) in KEEP_OR_SHOW_DEVICE or any(call is launch.call for launch in program.launches()):
        return False
    return any(_may_be(program, value, getter) for value in arguments(call)) and not program.code_behind(call.func)


def _needs_number(program: Program, node: ast.AST) -> bool:
    """Tells whether a device would need its number here: torch_xla parses the name, or uses it from other threads."""
    if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call):
        return False
    outer = parent(node)
    if isinstance(outer, ast.Attribute):
        return outer.attr == "index"
    if isinstance(outer, ast.Compare):
        return isinstance(outer.ops[0], ast.Eq | ast.NotEq)
    while _passes_on(program, outer):
        outer = parent(outer)
    if not isinstance(outer, ast.Call) or node is outer.func:
        return False
    word = called_name(outer)
    if program.qualified_name(outer.func).startswith("torch_xla."):
        return word not in TAKE_ANY_DEVICE
    return word == "per_device_loader"


def _passes_on(program: Program, node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return program.qualified_name(node.func) == "str"
    return isinstance(node, ast.List | ast.Tuple | ast.keyword)


def _may_be(program: Program, value: ast.AST, getter: ast.Call) -> bool:
    """Tells whether a value can be this device. A setting that cannot be followed is known by its key."""
    origins = program.origins(value)
    if getter in origins:
        return True
    keys = set()
    for origin in origins:
        match origin:
            case ast.Call() if program.qualified_name(origin.func) in DEVICE_GETTERS:
                return False
            case ast.Attribute(attr=key) | ast.Subscript(slice=ast.Constant(value=str(key))) if "dev" in key.lower():
                keys.add(key)
    return bool(keys) and not keys.isdisjoint(_keys_beside(getter))


def _keys_beside(getter: ast.Call) -> set[object]:
    """Returns the names, keywords and literals in the getter's statement, one of which it is stored under."""
    found: set[object] = set()
    for node in walk(statement_of(getter)):
        if isinstance(node, ast.Constant):
            found.add(node.value)
        elif isinstance(node, ast.keyword):
            found.add(node.arg)
        elif not inside(node, getter):
            found.add(last_word(node))
    return found
