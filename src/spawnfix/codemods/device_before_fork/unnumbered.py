"""`torch.device("xla")` for a device that the parent only keeps: it starts nothing, and is each replica's own."""

import ast
from collections.abc import Iterator

from spawnfix.codemods.device_before_fork.cure import Cure
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import replace
from spawnfix.editing.style import literal
from spawnfix.libraries.xla import DEVICE_GETTERS
from spawnfix.old import calls_ahead_of, functions_behind, launch_calls, launches, origins, program_of, qualified_name
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.nodes import arguments, called_name, function_of, parent, statement_of, text, walk, where

_ONLY_HOLD_OR_SHOW = {
    "print",
    "master_print",
    "str",
    "format",
    "info",
    "device",
    "dict",
    "Namespace",
    "SimpleNamespace",
}


def unnumbered_cure(getter: ast.Call, launch: Launch) -> Cure | None:
    program, statement = program_of(getter), statement_of(getter)
    is_once = function_of(getter) in (None, function_of(launch.call))
    is_kept = is_once and isinstance(statement, ast.Assign | ast.AnnAssign)
    if arguments(getter) or not (is_kept or isinstance(statement, ast.Return)):
        return None
    own = [each for each in launches(program) if each.launcher.family == "xla"]
    if use := next(_early_uses(getter, own), None):
        return Cure(f"The parent needs the device at {where(use, getter)}. Move both into the worker.")
    nodes = dict.fromkeys([*_nodes(program), *(node for each in own for node in each.nodes())])
    exact = [node for node in nodes if _needs_number(node) and _may_be(node, getter)]
    if any(program_of(node) is not program or node is getter for node in exact):
        return None

    def steps() -> list[Edit]:
        name, edits = refer_to("torch.device", getter)
        edits.append(replace(getter, f"{name}({literal(program, 'xla')})"))
        for node in exact:
            ask, imports = refer_to(qualified_name(getter.func), node)
            edits += [*imports, replace(node, f"{ask}()")]
        return edits

    sentence = 'The fix uses `torch.device("xla")`, which starts nothing and means each worker\'s own device.'
    return Cure(sentence, Fix("Name the device without asking for it", steps))


def _nodes(program: Program) -> Iterator[ast.AST]:
    return (node for source in program.sources if source.parsed.tree for node in walk(source.parsed.tree))


def _early_uses(getter: ast.Call, own: list[Launch]) -> Iterator[ast.Call]:
    launching = {each.call for each in launch_calls(program_of(getter)) if each.starts_processes}
    for call in (call for launch in own for call in calls_ahead_of(launch.call)):
        is_harmless = call in launching or called_name(call) in _ONLY_HOLD_OR_SHOW
        if not is_harmless and any(_may_be(value, getter) for value in arguments(call)):
            yield from [] if functions_behind(call.func) else [call]


def _needs_number(node: ast.AST) -> bool:
    """torch_xla's own functions parse the device's name, and its loaders use it from other threads."""
    if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call):
        return False
    outer = parent(node)
    if isinstance(outer, ast.Attribute):
        return outer.attr == "index"
    if isinstance(outer, ast.Compare):
        return isinstance(outer.ops[0], ast.Eq | ast.NotEq)
    while (
        isinstance(outer, ast.List | ast.Tuple | ast.keyword) or qualified_name(getattr(outer, "func", node)) == "str"
    ):
        if isinstance(outer, ast.stmt):
            return False
        outer = parent(outer)
    if not isinstance(outer, ast.Call) or node is outer.func:
        return False
    word = called_name(outer)
    is_own = qualified_name(outer.func).startswith("torch_xla.") and word not in ("master_print", "spawn", "launch")
    return is_own or word == "per_device_loader"


def _may_be(value: ast.AST, getter: ast.Call) -> bool:
    """Settings are often handed around, so an entry that cannot be followed is known by its name."""
    found = origins(value)
    if getter in found:
        return True
    if any(isinstance(origin, ast.Call) and qualified_name(origin.func) in DEVICE_GETTERS for origin in found):
        return False
    words = {_word(origin) for origin in found} - {""}
    return any(word in text(statement_of(getter)).replace(text(getter), "") for word in words if "dev" in word.lower())


def _word(node: ast.AST) -> str:
    match node:
        case ast.Attribute(attr=word) | ast.Subscript(slice=ast.Constant(value=str(word))):
            return word
    return ""
