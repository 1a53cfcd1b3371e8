"""Whether a launch's children have a value that the parent has put on a GPU. Using it is using CUDA."""

import ast

from spawnfix.libraries import devices
from spawnfix.processes.device_calls import started_by
from spawnfix.processes.launches import Launch
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import self_reads
from spawnfix.semantics.classes import constructors, lineage
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import classes_behind, trace_of
from spawnfix.syntax.flow import Moment
from spawnfix.syntax.nodes import argument, arguments, called_name, function_of, parent
from spawnfix.syntax.parts import Attribute, Keys

_MOST_DEPTH = 6


def has_gpu_value(launch: Launch) -> bool:
    if not launch.entry.may_reach("cuda", "device", ".to(", "map_location"):
        return False
    for graph in launch.children if not launch.launcher.loads_data else ():
        for binding in graph.variables:
            if binding.kind == "assign" and binding.value and _holds(launch, binding.value, None, (), 0):
                return True
            if any(_holds(launch, side, None, (), 0) for side in _sources(launch.entry, binding.node)):
                return True
    return any(_holds(launch, part.node, run.at, part.keys, 0) for run in launch.runs for part in run.send.parts)


def _holds(launch: Launch, value: ast.AST, at: Moment, keys: Keys, depth: int) -> bool:
    """Tells whether the value is on a GPU, or holds something there that the children use."""
    if depth > _MOST_DEPTH:
        return False
    entry = launch.entry
    traced = trace_of(entry, value, at, keys)
    items = [place.node for place in traced.wholes if _keep_device(place.keys)]
    updates = [node for node in traced.nodes if isinstance(node, ast.Name)]
    for node in dict.fromkeys([*(place.node for place in traced.origins), *items, *updates]):
        if isinstance(node, ast.Call) and _puts_on_gpu(entry, node, at):
            return True
        if isinstance(node, ast.Call) and _is_result_of_model(launch, node, at, depth):
            return True
        if any(_holds(launch, inner, at, (), depth + 1) for inner in _sources(entry, node)):
            return True
    if keys:
        return False
    for class_ in classes_behind(entry, value, at):
        for word in _attributes_used(launch, class_):
            if _holds(launch, value, at, (Attribute(word),), depth + 1):
                return True
    return False


def _keep_device(keys: Keys) -> bool:
    return all(not isinstance(key, Attribute) or key.name in devices.KEEP_DEVICE for key in keys)


def _puts_on_gpu(entry: Entry, call: ast.Call, at: Moment) -> bool:
    is_question = qualified_name(entry, call.func) in devices.CUDA_STARTERS and "Tensor" not in called_name(call)
    return not is_question and started_by(entry, call, at) == "CUDA"


def _is_result_of_model(launch: Launch, call: ast.Call, at: Moment, depth: int) -> bool:
    """A model that is given a tensor there returns one. A pipeline that is given text does not."""
    if not isinstance(call.func, ast.Name) or not call.args:
        return False
    return all(_holds(launch, each, at, (), depth + 1) for each in (call.func, call.args[0]))


def _sources(entry: Entry, node: ast.AST) -> list[ast.expr]:
    """Returns the values whose device, or whose tensors, this one has."""
    match node:
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return items
        case ast.Subscript(value=whole) | ast.UnaryOp(op=ast.USub(), operand=whole):
            return [whole]
        case ast.BinOp(left=left, right=right):
            return [left, right]
        case ast.Name() if isinstance(update := parent(node), ast.AugAssign) and node is update.target:
            return [node, update.value]
        case ast.Call() if called_name(node) in (*devices.DATASET_WRAPPERS, "partial"):
            return arguments(node)
        case ast.Call() if called_name(node) in devices.KEEP_DEVICE and not argument(node, "device"):
            if qualified_name(entry, node.func).startswith("torch."):
                return arguments(node)
            return [node.func.value] if isinstance(node.func, ast.Attribute) else []
    return []


def _attributes_used(launch: Launch, class_: ast.ClassDef) -> list[str]:
    """Returns the attributes that the class's methods read in the children."""
    entry, found = launch.entry, []
    building = constructors(entry, class_)
    for owner in lineage(entry, class_):
        for word, reads in self_reads(entry, owner).items():
            if any(function_of(read) not in building and launch.children_run(read) for read in reads):
                found.append(word)
    return found
