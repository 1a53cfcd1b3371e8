"""Whether a launch starts as many ranks as its group waits for."""

import ast
from collections import Counter
from collections.abc import Hashable
from enum import Enum, auto

from spawnfix.codemods.fixed_port.anchors import rank_loop
from spawnfix.codemods.fixed_port.rendezvous import Rendezvous, world_size_of
from spawnfix.program import Program
from spawnfix.semantics.values import When, trace_of
from spawnfix.syntax.flow import loops_around
from spawnfix.syntax.nodes import ancestors, arguments, inside, statement_of, text

_Sum = Counter[Hashable]
"""A number, as the factor of each unknown in it. That of `_ONE` is its constant part."""
_ONE = 1
_MOST_DEPTH = 6


class World(Enum):
    FULL = auto()
    """Every rank is a child of the launch."""
    ONE_SHORT = auto()
    """There is one more rank, which may be the parent."""
    LARGER = auto()
    UNKNOWN = auto()


def world_of(meetings: list[Rendezvous]) -> World:
    """Compares the world size with the processes of a group: one launch's, or those of several `Process` calls."""
    first = meetings[0]
    row = first.launch.launcher
    if row.port or row.runtime == "XLA":
        return World.FULL  # The launcher tells its ranks the size.
    found = set()
    for run in first.launch.runs:
        started = _started(meetings, run.at)
        if started is None:
            return World.UNKNOWN
        for size in _sizes(first):
            found.add(_compare(first.program, size, run.inside, started))
    for world in (World.LARGER, World.ONE_SHORT, World.UNKNOWN, World.FULL):
        if world in found:
            return world
    return World.UNKNOWN


def _sizes(meeting: Rendezvous) -> list[ast.expr]:
    """Returns the world sizes that the joins are given, or else the values of WORLD_SIZE."""
    found = list(filter(None, map(world_size_of, meeting.joins)))
    if found:
        return found
    origins = meeting.set_in_children("WORLD_SIZE") or meeting.set_in_parent("WORLD_SIZE")[-1:]
    return [origin.value for origin in origins if isinstance(origin.value, ast.expr)]


def _compare(program: Program, size: ast.expr, at: When, started: _Sum) -> World:
    world = _by_surplus(_sum(program, size, at), started)
    if world is not World.UNKNOWN:
        return world
    choices = []
    for origin in trace_of(program, size, at).origins:
        choices.append(_by_surplus(_sum(program, origin.node, origin.context), started))
    if choices and set(choices) <= {World.LARGER, World.ONE_SHORT}:
        return World.LARGER
    return World.UNKNOWN


def _by_surplus(size: _Sum, started: _Sum) -> World:
    if started - size:
        return World.UNKNOWN
    surplus = size - started
    if not surplus:
        return World.FULL
    return World.ONE_SHORT if surplus == {_ONE: 1} else World.LARGER


def _started(meetings: list[Rendezvous], at: When) -> _Sum | None:
    total: _Sum = Counter()
    for meeting in meetings:
        program, launch = meeting.program, meeting.launch
        if launch.launcher.is_one_process:
            count = _repeats(program, launch.call, at)
            if count == {_ONE: 1} and len(meetings) == 1 and len(program.routes(launch.call)) > 1:
                return None
        elif not launch.launcher.torchrun_replaces or launch.has_unseen_arguments:
            return None
        elif launch.count:
            count = _sum(program, launch.count, at)
        else:
            count = Counter({_ONE: 1})
        if count is None:
            return None
        total.update(count)
    return total


def _repeats(program: Program, call: ast.Call, at: When) -> _Sum | None:
    """Returns how many processes one `Process` call makes for a group."""
    outermost = rank_loop(call)
    if outermost is None:
        # A loop in a caller may repeat it.
        is_repeated = any(route.is_repeated for route in program.routes(call))
        return None if is_repeated else Counter({_ONE: 1})
    loops: list[ast.AST] = [loop for loop in loops_around(call) if inside(loop, outermost)]
    for outer in ancestors(call):
        if isinstance(outer, ast.ListComp | ast.DictComp | ast.GeneratorExp) and inside(outer, statement_of(call)):
            loops += outer.generators
    match loops:
        case [ast.For(iter=rows) | ast.comprehension(iter=rows, ifs=[])]:
            return _length(program, rows, at, 0)
    return None


def _sum(program: Program, node: ast.AST, at: When, depth: int = 0) -> _Sum:
    found = trace_of(program, node, at)
    if depth < _MOST_DEPTH and len(found.nodes) == len(found.origins) == 1 and not found.unknown:
        [origin] = found.origins
        if (written := _written_sum(program, origin.node, origin.context, depth + 1)) is not None:
            return written
    return Counter({_unknown(program, node, at): 1})


def _written_sum(program: Program, node: ast.AST, at: When, depth: int) -> _Sum | None:
    match node:
        case ast.Constant(value=int() | str() as number) if str(number).isdecimal():
            return Counter({_ONE: int(number)})
        case ast.BinOp(left=left, right=right):
            return _combined(node.op, _sum(program, left, at, depth), _sum(program, right, at, depth))
        case ast.JoinedStr(values=[ast.FormattedValue(value=value)]):
            return _sum(program, value, at, depth)
        case ast.Call(args=[value]) if program.qualified_name(node.func) in ("int", "str"):
            return _sum(program, value, at, depth)
        case ast.Call(args=[rows]) if program.qualified_name(node.func) == "len":
            return _length(program, rows, at, depth)
    return None


def _combined(operator: ast.operator, left: _Sum, right: _Sum) -> _Sum | None:
    match operator:
        case ast.Add():
            left.update(right)
            return left
        case ast.Sub():
            left.subtract(right)
            return left
        case ast.Mult():
            for factor, other in ((left, right), (right, left)):
                if factor.keys() == {_ONE}:
                    return Counter({term: times * factor[_ONE] for term, times in other.items()})
    return None


def _length(program: Program, rows: ast.expr, at: When, depth: int) -> _Sum:
    match program.origins(rows, at):
        case [ast.List(elts=items) | ast.Tuple(elts=items)] if items and not _has_star(items):
            return Counter({_ONE: len(items)})
        case [ast.Call(func=callee, args=given)]:
            match program.qualified_name(callee), given:
                case "range", [stop]:
                    return _sum(program, stop, at, depth)
                case "range", [first, stop]:
                    length = _sum(program, stop, at, depth)
                    length.subtract(_sum(program, first, at, depth))
                    return length
                case "enumerate", [items_of, *_] if depth < _MOST_DEPTH:
                    return _length(program, items_of, at, depth + 1)
    return Counter({("length", _unknown(program, rows, at)): 1})


def _has_star(items: list[ast.expr]) -> bool:
    return any(isinstance(item, ast.Starred) for item in items)


def _unknown(program: Program, node: ast.AST, at: When) -> Hashable:
    """Returns a key that is the same for expressions with the same value, as for each `args.gpus`."""
    found = program.values(node, at)
    return frozenset(map(_key, [*found.origins, *found.unknown])) or node


def _key(origin: ast.AST) -> Hashable:
    match origin:
        case ast.Subscript(slice=ast.Constant(value=str(word))) | ast.Attribute(attr=word):
            return word
        case ast.Call() if not arguments(origin):
            return text(origin)
    return origin
