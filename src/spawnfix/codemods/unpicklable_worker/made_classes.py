"""What is sent needs a class that a call such as `namedtuple` makes, and pickle cannot find that by its name."""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.codemods.unpicklable_worker.in_place import fork_for_doubt
from spawnfix.codemods.unpicklable_worker.naming import is_free_outside
from spawnfix.cures.remedy import Blocker, Fix, Remedy
from spawnfix.documents.edits import Edit
from spawnfix.editing.statements import define_before, lifted, remove
from spawnfix.processes.inheriting import goes_by_value
from spawnfix.processes.launches import Run
from spawnfix.processes.pickling import is_nameless_class, sent_back
from spawnfix.program import Program
from spawnfix.syntax.nodes import argument, function_of, parent, reading_order, start, top_statement, walk, where
from spawnfix.syntax.scopes import binding_at, owner_of


def made_classes_sent(program: Program, runs: list[Run]) -> Iterator[Problem]:
    senders: dict[ast.Call, list[Run]] = {}
    for run in runs:
        for item in sorted(sent_back(run).union(() if goes_by_value(run) else run.sent.certain), key=reading_order):
            if isinstance(item, ast.Call) and is_nameless_class(program, item, run.at):
                senders.setdefault(item, []).append(run)
    for made, own in senders.items():
        send, launch = own[0].send, own[0].launch
        if program.in_kernel and program.gaps(launch):
            continue  # worker-in-main has to choose a cure for this launch in any case.
        remedy = _remedy(program, made, own)
        fault = (
            f"`{launch.launcher.label}` ({where(send.call)}) pickles this class, which is no global under its own "
            "name: `Can't pickle <class ...>: attribute lookup failed`."
        )
        yield Problem(made, f"{fault} {remedy.sentence}", remedy.fix, tuple(run.launch for run in own))


def _remedy(program: Program, made: ast.Call, runs: list[Run]) -> Remedy:
    if statement := _movable(program, made):
        fix = Fix("Make the class at the top level", partial(_move, statement))
        return Remedy("The fix makes it at the top level.", fix)
    forked = fork_for_doubt(program, runs, Blocker("the class cannot simply be moved"))
    return forked or Remedy("Make it at the top level, and assign it to the name that the call gives it.")


def _movable(program: Program, made: ast.Call) -> ast.Assign | None:
    """Returns the assignment in a function, if it would make the same class under the same name above that function."""
    statement = parent(made)
    if not (isinstance(statement, ast.Assign) and function_of(made) and len(statement.targets) == 1):
        return None
    binding = binding_at(statement.targets[0])
    if binding is None or binding.name != program.constant(argument(made, "typename", 0)):
        return None
    if len(binding.scope.all(binding.name)) > 1 or not is_free_outside(made, binding.name):
        return None
    if any(isinstance(node, ast.Call) for node in walk(made) if node is not made):
        return None
    names = [node for node in walk(made) if isinstance(node, ast.Name)]
    return statement if all(map(_is_bound_above, names)) else None


def _is_bound_above(name: ast.Name) -> bool:
    """Tells whether the name is a builtin, or a global that only plain statements above its function bind."""
    scope, top = owner_of(name), top_statement(name)
    makers = [binding.statement for binding in scope.all(name.id)]
    return scope.parent is None and all(each is top_statement(each) and start(each) < start(top) for each in makers)


def _move(statement: ast.Assign) -> list[Edit]:
    return [define_before(top_statement(statement), lifted(statement)), *remove([statement], comments=True)]
