"""What may go differently once torchrun starts the whole script for each rank."""

import ast
import re
from collections.abc import Iterator

from spawnfix.codemods.spawn_to_torchrun.numbering import ranks, world_sizes
from spawnfix.cures.rank_settings import overrides, own_urls
from spawnfix.cures.remedy import Blocker
from spawnfix.libraries.effects import Effect
from spawnfix.processes.counts import is_same_count, option_default
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Function,
    arguments,
    block_of,
    called_name,
    header,
    parent,
    start,
    statement_of,
    where,
)

_HARMLESS = Effect.MUTABLE | Effect.CHANGES_OBJECT | Effect.SETS_UP | Effect.READS_SURROUNDINGS | Effect.PRINTS
"""This is what is repeatable, and printing."""
_EXITS = ("exit", "quit", "sys.exit", "SystemExit")
_SET_UP_ONE_PROCESS = ("set_start_method", "freeze_support")
_THIS_MACHINE = re.compile(r"localhost|127\.[\d.]+|0\.0\.0\.0|\[?::1\]?")
_HOST_IN_URL = re.compile(r"tcp://(.+):")


def doubt_about(program: Program, launch: Launch) -> Blocker | None:
    """Returns why the converted script may not do what the original did."""
    if sign := next(_signs_of_other_machines(program, launch), None):
        cause = f"the ranks may span several machines ({where(sign)}), and that command is for one"
        return Blocker(cause, advice="give torchrun `--nnodes` and an endpoint if they do", is_doubt=True)
    urls = own_urls(program, launch)
    if len({text for url in urls for text in _known_starts(program, url)}) > 1:
        cause = f"the ranks meet at several URLs ({where(urls[-1])}), and torchrun has one"
        return Blocker(cause, advice="check that their groups can share a store", is_doubt=True)
    # torchrun's values win there, whatever each rank computes.
    yielding = {
        statement_of(override.node) for override in overrides(program, launch) if _is_only_target(override.node)
    }
    for part in sorted(_run_around(program, launch), key=start):
        for node in _not_repeatable(program, part):
            if node not in yielding:
                cause = f"every rank would run {where(node)}"
                return Blocker(cause, advice="check that it may run several times at once", is_doubt=True)
    return None


def _is_only_target(target: ast.expr) -> bool:
    assignment = parent(target)
    return isinstance(assignment, ast.Assign) and assignment.targets == [target]


def _signs_of_other_machines(program: Program, launch: Launch) -> Iterator[ast.expr]:
    for override in overrides(program, launch):
        if override.variable == "MASTER_ADDR" and override.value:
            hosts = _known_starts(program, override.value)
            if not all(map(_THIS_MACHINE.fullmatch, hosts)):
                yield override.node
    for url in own_urls(program, launch):
        for found in filter(None, map(_HOST_IN_URL.match, _known_starts(program, url))):
            if not _THIS_MACHINE.fullmatch(found[1]):
                yield url
    for number in (*world_sizes(program, launch), *ranks(program, launch)):
        if _is_computed(program, launch, number):
            yield number


def _known_starts(program: Program, value: ast.expr) -> list[str]:
    """Returns as much of each text as is written out, also as the default of an option."""
    found = [text.prefix for text in program.strings(value)]
    for origin in program.origins(value):
        default = option_default(program, origin)
        if isinstance(default, str):
            found.append(default)
    return list(filter(None, found))


def _is_computed(program: Program, launch: Launch, number: ast.expr) -> bool:
    """Tells whether a rank or a world size comes from arithmetic, as `node * gpus + gpu` does."""
    if not any(isinstance(origin, ast.BinOp) for origin in program.origins(number)):
        return False
    return not is_same_count(launch, number, by_value=False)


def _run_around(program: Program, launch: Launch) -> Iterator[ast.AST]:
    """Yields the statements and expressions that the parent runs on its way to the launch and back."""
    for step in program.routes(launch.call)[0].steps:
        if module_of(step) is not program.main:
            continue
        if isinstance(step, ast.Call):
            yield from arguments(step)
            if step is not launch.call:
                yield step.func
        yield from _beside(program, step)


def _beside(program: Program, step: ast.AST) -> Iterator[ast.AST]:
    """Yields what runs with a step in its own function or module. The other branch of an `if` does not."""
    statement = statement_of(step)
    user = parent(step)
    if user is not statement and not _only_exits(program, user):
        yield statement
    while True:
        yield from (sibling for sibling in block_of(statement) if sibling is not statement)
        owner = parent(statement)
        if isinstance(owner, ast.Module):
            return
        if isinstance(owner, Function):
            yield from owner.decorator_list
            return
        statement = statement_of(owner)
        yield from header(statement)
        if isinstance(statement, ast.Try):
            yield from statement.orelse + statement.finalbody
            if isinstance(owner, ast.ExceptHandler):
                yield from statement.body


def _only_exits(program: Program, node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    if isinstance(node.func, ast.Attribute) and node.func.attr == "error":
        return bool(program.parsers_behind(node.func.value))
    return program.qualified_name(node.func) in _EXITS


def _not_repeatable(program: Program, node: ast.AST) -> Iterator[ast.AST]:
    """Yields the smallest statements in this one that leave a trace, or give each rank another value."""
    match node:
        case ast.If(test=test, body=body, orelse=orelse):
            for part in (test, *body, *orelse):
                yield from _not_repeatable(program, part)
        case ast.Assert(test=test):
            yield from _not_repeatable(program, test)
        case ast.Raise() | ast.Global():
            pass
        case ast.Expr(value=ast.Call() as call) if _only_exits(program, call):
            pass
        case ast.Expr(value=ast.Call() as call) if called_name(call) in _SET_UP_ONE_PROCESS:
            pass
        case ast.stmt() if program.sets_seed(node):
            pass
        case _ if _is_wrapper(program, node) or program.effect_of(node) not in _HARMLESS:
            yield node


def _is_wrapper(program: Program, node: ast.AST) -> bool:
    """Tells whether this decorates a function on the way to the launch, as Hydra's does, which makes a folder."""
    owner = parent(node)
    if not isinstance(owner, Function) or node not in owner.decorator_list:
        return False
    return program.qualified_name(node) not in ("staticmethod", "classmethod")
