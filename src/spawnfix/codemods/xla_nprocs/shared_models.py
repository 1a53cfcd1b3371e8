"""Models that are made once for a process, where PJRT runs several replicas as its threads."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Blocker, Fix, Remedy
from spawnfix.documents.edits import Edit
from spawnfix.editing.expressions import detached, substitute
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import remove, replace
from spawnfix.libraries.tensors import MODEL_MAKERS
from spawnfix.libraries.xla import DEVICE_GETTERS, MODEL_WRAPPER
from spawnfix.processes.launches import Launch
from spawnfix.processes.tensors import is_torch_state
from spawnfix.processes.xla_usage import xla_launches
from spawnfix.program import Program
from spawnfix.syntax.conditions import UNKNOWN
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    argument,
    arguments,
    called_name,
    function_of,
    last_word,
    parent,
    span,
    statement_of,
    text,
    walk,
    where,
)
from spawnfix.syntax.scopes import binding_at

_OF_MODELS = frozenset({"parameters", "named_parameters", "train", "eval", "state_dict"})
"""A tensor has none of these methods. Its `to` returns a copy, so replicas can share it."""


@dataclass(frozen=True)
class _Move:
    """A call `model.to(device)` that the children of a launch make."""

    call: ast.Call
    model: ast.expr
    launch: Launch


@dataclass
class _Shared:
    """The moves of one model, or of several that the same call moves."""

    makers: list[ast.Call]
    moves: list[_Move] = field(default_factory=list)


def shared_models(program: Program) -> Iterator[Problem]:
    for shared in _shared(program):
        first = shared.moves[0]
        place = first.call if module_of(first.call) is program.main else first.launch.call
        subject = f"`{text(first.model)}`"
        if place is not first.call:
            subject += f" ({where(first.call)})"
        holds = "is an `MpModelWrapper`, which holds" if _wrappers(program, shared) else "is"
        fault = (
            f"{subject} {holds} one model for a whole process. Where PJRT runs replicas as threads, as on TPU v2 and "
            "v3, they all move and train that one object."
        )
        remedy = _remedy(program, shared)
        launches = tuple(dict.fromkeys(move.launch for move in shared.moves))
        yield Problem(place, f"{fault} {remedy.sentence}", remedy.fix, launches)


def _shared(program: Program) -> list[_Shared]:
    found: list[_Shared] = []
    for launch in xla_launches(program):
        if launch.count and program.constant(launch.count) == 1:
            continue
        for move in _moves(launch):
            makers = _makers_outside(program, move)
            if not makers:
                continue
            shared = next((each for each in found if set(makers) & set(each.makers)), None)
            if shared is None:
                shared = _Shared([])
                found.append(shared)
            shared.makers += [maker for maker in makers if maker not in shared.makers]
            shared.moves.append(move)
    return found


def _moves(launch: Launch) -> Iterator[_Move]:
    for node in launch.child_nodes:
        match node:
            case ast.Call(func=ast.Attribute(value=model, attr="to")) if launch.children_run(node):
                yield _Move(node, model, launch)


def _makers_outside(program: Program, move: _Move) -> list[ast.Call]:
    """Returns the calls that make the moved model before the replicas part."""
    if not isinstance(move.model, ast.Name | ast.Attribute | ast.Subscript):
        return []
    found = []
    for run in move.launch.runs:
        for origin in program.origins(move.model, run.inside):
            if not isinstance(origin, ast.Call) or origin in move.launch.child_nodes:
                continue
            if _is_wrapper(program, origin) or (_goes_to_xla(program, move) and _is_model(program, origin, move)):
                found.append(origin)
    return list(dict.fromkeys(found))


def _is_wrapper(program: Program, maker: ast.Call) -> bool:
    return program.qualified_name(maker.func) == MODEL_WRAPPER


def _wrappers(program: Program, shared: _Shared) -> list[ast.Call]:
    return [maker for maker in shared.makers if _is_wrapper(program, maker)]


def _goes_to_xla(program: Program, move: _Move) -> bool:
    device = argument(move.call, "device", 0)
    if device is None:
        return False
    for origin in program.origins(device):
        if isinstance(origin, ast.Call) and program.qualified_name(origin.func) in DEVICE_GETTERS:
            return True
    return any(spelled.prefix.startswith("xla") for spelled in program.strings(device))


def _is_model(program: Program, maker: ast.Call, move: _Move) -> bool:
    """Tells whether a call makes a model, by its name or by what the worker does with the result."""
    name = program.qualified_name(maker.func)
    if name.endswith(("Loss", ".Parameter")) or ".functional." in name:
        return False  # A loss seldom holds a tensor, and `to` copies the others.
    if name.startswith(MODEL_MAKERS) or called_name(maker) == "from_pretrained":
        return True
    if program.code_behind(maker.func) and is_torch_state(program, maker):
        return True
    for node in move.launch.child_nodes:
        if not isinstance(node, ast.Attribute) or node.attr not in _OF_MODELS:
            continue
        if {maker, move.call} & set(program.origins(node.value)):
            return True
    return False


def _remedy(program: Program, shared: _Shared) -> Remedy:
    if blocker := _blocker(program, shared):
        return Remedy(f"{blocker.clause}: give each replica a `copy.deepcopy` of the bare model, and use only that.")
    sentence = "The fix gives each replica a copy"
    if _wrappers(program, shared):
        sentence += " of the bare model"
    is_safe = not any(_may_run_in_parent(program, move) for move in shared.moves)
    if not is_safe:
        sentence += ". Where the worker runs in the parent, the original then stays untrained"
    return Remedy(f"{sentence}.", Fix("Copy the model for each replica", partial(_copy, program, shared), is_safe))


def _may_run_in_parent(program: Program, move: _Move) -> bool:
    """Tells whether the parent calls the worker, or the count can be 1, which makes the launch do so."""
    if program.evident_routes(move.call):
        return True
    count = move.launch.count
    match count:
        case None:
            return False
        case ast.IfExp(test=ast.Compare(left=cores), body=ast.Constant(value=1), orelse=ast.Constant(value=None)):
            count = cores
    return program.constant(count) in (1, UNKNOWN)


def _blocker(program: Program, shared: _Shared) -> Blocker | None:
    for node in [*_wrappers(program, shared), *(move.call for move in shared.moves)]:
        if module_of(node) is not program.main:
            return Blocker("A part of this is in another module")
    for wrapper in _wrappers(program, shared):
        if len(arguments(wrapper)) != 1 or isinstance(arguments(wrapper)[0], ast.Starred):
            return Blocker("The wrapper's model is out of sight")
    for inner in program.index.attributes["_model"]:
        if set(program.origins(inner.value)) & set(_wrappers(program, shared)):
            return Blocker("The program looks into the wrapper ({place})", inner)
    for move in shared.moves:
        routes = move.launch.child_routes(move.call)
        is_only = sum(other.launch is move.launch for other in shared.moves) == 1
        if not is_only or len(routes) != 1 or routes[0].is_repeated:
            return Blocker("A worker can move it more than once, and expects the same weights each time")
        if not _keeps_result_to_itself(move):
            return Blocker("The worker keeps no variable of its own for it")
        if other := _other_way_in(program, shared, move):
            return Blocker(f"The workers also reach it through `{text(other)}` ({{place}})", other)
    return None


def _keeps_result_to_itself(move: _Move) -> bool:
    """Tells whether the moved model is, or can be, kept where no other thread finds it."""
    match parent(move.call):
        case ast.Expr():
            return _is_local(move.model)
        case ast.Assign(targets=targets):
            bindings = map(binding_at, targets)
            return all(binding and not binding.is_global and not binding.is_outer_write for binding in bindings)
        case ast.Attribute():
            return not isinstance(parent(parent(parent(move.call))), ast.Expr)
    return True


def _is_local(model: ast.expr) -> bool:
    if not isinstance(model, ast.Name):
        return False
    return all(binding.scope.node is function_of(model) for binding in resolve(model))


def _other_way_in(program: Program, shared: _Shared, move: _Move) -> ast.expr | None:
    """Returns a mention by which the children would still use the original, or something that was made from it."""
    originals: set[ast.AST] = set(shared.makers)
    for wrapper in _wrappers(program, shared):
        originals.update(program.origins(arguments(wrapper)[0]))
    for node in move.launch.child_nodes:
        if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript) or not isinstance(node.ctx, ast.Load):
            continue
        if node in walk(move.model) or _is_rebound_by(move, node):
            continue
        for origin in program.origins(node):
            if origin in originals:
                if not _only_hands_on(program, node):
                    return node
            elif origin not in move.launch.child_nodes and _is_built_on(program, origin, originals):
                return node
    return None


def _is_rebound_by(move: _Move, node: ast.expr) -> bool:
    """Tells whether this is the variable of a bare `model.to(device)`, further down, where it will hold the copy."""
    if not isinstance(parent(move.call), ast.Expr) or function_of(node) is not function_of(move.call):
        return False
    is_same = isinstance(node, ast.Name) and node.id == last_word(move.model)
    return is_same and span(node) > span(move.call)


def _only_hands_on(program: Program, node: ast.expr) -> bool:
    """Tells whether the value goes to a variable or to one of the program's functions, whose uses count instead."""
    holder = parent(node)
    if isinstance(holder, ast.keyword):
        holder = parent(holder)
    if isinstance(holder, ast.Call) and holder.func is not node:
        return bool(program.code_behind(holder.func))
    return isinstance(holder, ast.Assign)


def _is_built_on(program: Program, origin: ast.AST, originals: set[ast.AST], depth: int = 2) -> bool:
    """Tells whether a call was given the model, as an optimizer is, or such an object, as a scheduler is."""
    if not isinstance(origin, ast.Call):
        return False
    for node in walk(origin):
        if not isinstance(node, ast.Name):
            continue
        for inner in program.origins(node):
            if inner in originals or (depth and _is_built_on(program, inner, originals, depth - 1)):
                return True
    return False


def _copy(program: Program, shared: _Shared) -> list[Edit]:
    wrappers = _wrappers(program, shared)
    bare = _bare_name(program, shared)
    edits = remove([statement_of(wrappers[0])]) if bare else list(map(_unwrap, wrappers))
    for move in shared.moves:
        deepcopy, imports = refer_to("copy.deepcopy", move.call)
        copied = f"{deepcopy}({bare or text(move.model)})"
        if isinstance(parent(move.call), ast.Expr):
            copied = f"{text(move.model)} = {copied}"
        edits += [*imports, replace(move.model, copied)]
    return list(dict.fromkeys(edits))


def _bare_name(program: Program, shared: _Shared) -> str | None:
    """Returns `model` for `wrapped = MpModelWrapper(model)`, if that name can stand for each mention of the wrapper."""
    match [parent(maker) for maker in shared.makers]:
        case [ast.Assign(targets=[ast.Name(id=wrapped)], value=ast.Call(args=[ast.Name(id=bare)]) as maker) as line]:
            index = program.index
            is_plain = _is_wrapper(program, maker) and not function_of(line) and not program.project.unread_cells
            if not is_plain or any(len(index.globals.all(name)) != 1 for name in (wrapped, bare)):
                return None
            is_hidden = any(bare in scope.bindings for scope in index.inner.values())
            moved = {move.model for move in shared.moves if not isinstance(parent(move.call), ast.Expr)}
            is_all = len(moved) == len(shared.moves) and moved == set(index.reads[wrapped])
            return bare if is_all and not is_hidden else None
    return None


def _unwrap(wrapper: ast.Call) -> Edit:
    if wrapper.args and "\n" in text(wrapper):
        return replace(wrapper.func, "")  # The parentheses keep the lines and their comments together.
    return substitute(wrapper, detached(arguments(wrapper)[0]))
