"""Gives a worker more arguments through the launch that calls it, which reads better than a `partial`."""

import ast

from spawnfix.codemods.unpicklable_worker.plan import Lift, Plan
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument, has_parentheses, separator_after
from spawnfix.editing.expressions import append_items, tuple_of
from spawnfix.editing.statements import replace
from spawnfix.processes.launches import Run, Send
from spawnfix.syntax.nodes import arguments, has_unpacking
from spawnfix.syntax.scopes import defaults, parameters


def send_with_room(runs: list[Run], worker: ast.AST, count: int) -> Send | None:
    """Returns the call that names the worker, if that gives it `count` arguments and can be made to give more."""
    for run in runs:
        send = run.send
        if send.functions[:1] == [worker] and worker in arguments(send.call) and _count_given(send) == count:
            return send
    return None


def launch_for_captures(plan: Plan, lift: Lift, site: ast.AST) -> Send | None:
    """Returns the call that can pass the captures after the arguments that the lifted function has now."""
    code = lift.code
    if isinstance(code, ast.ClassDef) or not lift.captures or defaults(code):
        return None
    by_position = [*code.args.posonlyargs, *code.args.args]
    if by_position != parameters(code):
        return None
    return send_with_room(plan.runs, site, len(by_position))


def _count_given(send: Send) -> int | None:
    """Returns the number of the worker's arguments, or None if the call has no plain place for more."""
    handover, launch = send.handover, send.launch
    if has_unpacking(send.call) or handover.maps or send.argument(handover.keywords):
        return None
    if not send.is_task and (launch.subclass or launch.is_indirect or launch.partials):
        return None
    if handover.rest is not None:
        return None if send.call.keywords else len(send.call.args[handover.rest :])
    if handover.arguments is None or handover.arguments[0] is None:
        return None
    given = send.argument(handover.arguments)
    if given is None:
        return int(handover.passes_rank)
    if not isinstance(given, ast.Tuple | ast.List) or any(isinstance(each, ast.Starred) for each in given.elts):
        return None
    return handover.passes_rank + len(given.elts)


def hand_over(send: Send, worker: ast.expr, callee: str, values: list[str]) -> list[Edit]:
    """Puts `callee` in the worker's place, and has it called with these further arguments. See `send_with_room`."""
    call, parameter = send.call, send.handover.arguments
    if send.handover.rest is not None or parameter is None:
        return [replace(worker, callee), *add_argument(call, *values)]
    given = send.argument(parameter)
    if isinstance(given, ast.Tuple | ast.List):
        return [replace(worker, callee), *append_items(given, values)]
    written = f"{parameter[0]}={tuple_of(values)}"
    if worker in call.args[:-1] or has_parentheses(call, worker):
        return [replace(worker, callee), *add_argument(call, written)]
    return [replace(worker, callee + separator_after(worker) + written)]
