"""Replaces a lambda that only calls a function with that function, or with a `partial` of it."""

import ast
from functools import partial

from spawnfix.codemods.unpicklable_worker.blockers import needs_function
from spawnfix.codemods.unpicklable_worker.early_values import can_send_callee, can_send_value
from spawnfix.codemods.unpicklable_worker.forwarding import Forwarding, forwarding_of, maker_of_empty
from spawnfix.codemods.unpicklable_worker.launch_arguments import hand_over, send_with_room
from spawnfix.codemods.unpicklable_worker.plan import Lift, Plan
from spawnfix.codemods.unpicklable_worker.rebinding import timing_blockers
from spawnfix.cures.remedy import Blocker, Fix, Remedy
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import call_like
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import replace
from spawnfix.processes.launches import Send
from spawnfix.processes.signatures import argument_count, arity_of_callee
from spawnfix.syntax.nodes import called_name, function_of, has_magic, inside, parent, root_name, text
from spawnfix.syntax.scopes import defaults, owner_of, parameters, scope_of


def shortcut(plan: Plan) -> Remedy | None:
    """Returns the cure that needs no new definition, if the plan's code is a lambda for which there is an exact one."""
    code = plan.root.code
    if not isinstance(code, ast.Lambda) or _may_be_method(plan, code) or needs_function(plan.program, code):
        return None
    if maker := maker_of_empty(code):
        return _bare(code, maker, None)
    forwarding = forwarding_of(code)
    # Edits would lose a comment, and only a definition can copy the tensors that it is sent.
    if forwarding is None or _has_comment(code) or has_magic(code) or plan.root.copied:
        return None
    if not _is_called_plainly(plan, code, forwarding) or not can_send_callee(plan, forwarding.callee):
        return None
    if not all(can_send_value(plan, value) for value in forwarding.values):
        return None
    doubts = _timing(plan, code, forwarding)
    if not all(blocker.is_doubt for blocker in doubts):
        return None
    return _remedy(plan, code, forwarding, next(iter(doubts), None))


def _has_comment(code: ast.Lambda) -> bool:
    return code.lineno != code.end_lineno and "#" in text(code)


def _may_be_method(plan: Plan, code: ast.Lambda) -> bool:
    """Tells whether the lambda is put on a class, which binds a function and does not bind a `partial`."""
    owners: list[ast.expr] = []
    match parent(code):
        case ast.Assign(targets=targets):
            owners = [target.value for target in targets if isinstance(target, ast.Attribute)]
        case ast.Call() as call if called_name(call) == "setattr":
            return True
    for owner in owners:
        if any(isinstance(origin, ast.ClassDef) for origin in plan.program.origins(owner)):
            return True
    return isinstance(scope_of(code).node, ast.ClassDef)


def _is_called_plainly(plan: Plan, code: ast.Lambda, forwarding: Forwarding) -> bool:
    """Tells whether no caller names one of the lambda's parameters, or gives one that has a default."""
    program, invocations = plan.program, plan.invocations_of(code)
    if not code.args.kwarg and any(invocation.keywords for invocation in invocations):
        return False
    for parameter in parameters(code):
        for call in program.main.index.keywords[parameter.arg]:
            if code in program.code_behind(call.func):
                return False
    if code.args.kwarg and (forwarding.forwarded or defaults(code)):
        return False
    if not defaults(code):
        return True
    counts = {argument_count(program, invocation, None) for invocation in invocations}
    return counts == {forwarding.forwarded} and program.invocations(code).is_complete


def _timing(plan: Plan, code: ast.Lambda, forwarding: Forwarding) -> list[Blocker]:
    """Finds the variables that get their value, or another one, after the lambda is made."""
    lift = Lift(code)
    for value in (forwarding.callee, *forwarding.values):
        read = root_name(value)
        if read is None or not inside(read, code.body):
            continue
        owner = owner_of(read)
        is_own = owner.parent is not None or function_of(code) is None or read.id in plan.root.captures
        if is_own and owner.all(read.id):
            lift.captures.setdefault(read.id, read)
    return list(timing_blockers(plan, lift))


def _remedy(plan: Plan, code: ast.Lambda, forwarding: Forwarding, doubt: Blocker | None) -> Remedy | None:
    callee = text(forwarding.callee)
    if not forwarding.values:
        return _bare(code, callee, doubt)
    send = send_with_room(plan.runs, code, forwarding.forwarded)
    # A launch can only add arguments after its own.
    is_in_order = not (forwarding.forwarded and forwarding.leading) and not code.args.vararg
    if send and is_in_order and (send.handover.passes_keywords or not forwarding.keywords):
        steps = partial(_through_launch, send, code, forwarding)
        sentence = f"The fix sends `{callee}` itself, with its arguments."
        return _with_doubt(sentence, f"Send `{callee}` and its arguments", steps, doubt)
    names = _trailing_names(plan, forwarding)
    if names is None:
        return None
    keywords = {**dict(zip(names, forwarding.trailing, strict=True)), **forwarding.keywords}
    steps = partial(_as_partial, code, forwarding, keywords)
    return _with_doubt(f"The fix makes it a `partial` of `{callee}`.", f"Use a partial of `{callee}`", steps, doubt)


def _trailing_names(plan: Plan, forwarding: Forwarding) -> list[str] | None:
    """Returns the keywords for the values that follow the lambda's own arguments, or None if they are not known."""
    if not forwarding.trailing:
        return []
    # A variable may be given a function out of sight, whose parameters have other names.
    if isinstance(forwarding.callee, ast.Name) and forwarding.callee.id in plan.root.captures:
        return None
    arities = {arity_of_callee(plan.program, forwarding.call, run.at) for run in plan.runs}
    arity = arities.pop()
    if arity is None or arities:
        return None
    first = len(forwarding.leading) + forwarding.forwarded
    names = list(arity.names[first : first + len(forwarding.trailing)])
    only_by_position = {parameter.arg for parameter in arity.function.args.posonlyargs}
    if len(names) < len(forwarding.trailing) or only_by_position & set(names):
        return None
    return names


def _bare(code: ast.Lambda, callee: str, doubt: Blocker | None) -> Remedy:
    sentence = f"The fix puts `{callee}` in its place."
    return _with_doubt(sentence, f"Use `{callee}` itself", partial(_as_name, code, callee), doubt)


def _with_doubt(sentence: str, title: str, steps: partial[list[Edit]], doubt: Blocker | None) -> Remedy:
    return Remedy(doubt.sentence if doubt else sentence, Fix(title, steps, safe=doubt is None))


def _written(value: ast.expr) -> str:
    if maker := maker_of_empty(value):
        return maker
    return text(value)


def _as_name(code: ast.Lambda, callee: str) -> list[Edit]:
    return [replace(code, callee)]


def _arguments(positional: list[ast.expr], keywords: dict[str, ast.expr]) -> list[str]:
    named = [f"{keyword}={_written(value)}" for keyword, value in keywords.items()]
    return [*map(_written, positional), *named]


def _through_launch(send: Send, code: ast.Lambda, forwarding: Forwarding) -> list[Edit]:
    given = _arguments([*forwarding.leading, *forwarding.trailing], forwarding.keywords)
    return hand_over(send, code, text(forwarding.callee), given)


def _as_partial(code: ast.Lambda, forwarding: Forwarding, keywords: dict[str, ast.expr]) -> list[Edit]:
    name, imports = refer_to("functools.partial", code, statement="from functools import partial")
    given = [text(forwarding.callee), *_arguments(forwarding.leading, keywords)]
    return [*imports, replace(code, call_like(forwarding.call, name, given))]
