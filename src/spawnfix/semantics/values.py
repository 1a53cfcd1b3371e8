"""What value an expression has: through variables, unpacking, attributes, items, calls and launches."""

import ast
from dataclasses import dataclass
from functools import partial

from spawnfix.project.entry import Entry
from spawnfix.semantics import tracing
from spawnfix.semantics.classes import methods
from spawnfix.semantics.invocations import invocations_during
from spawnfix.semantics.names import is_partial
from spawnfix.semantics.target_tests import is_in_other_case, value_on_target
from spawnfix.semantics.traces import Context, Place, Trace, context_at, place_of
from spawnfix.semantics.tracing.search import fixed_literal, literal_of
from spawnfix.syntax.conditions import UNKNOWN, Condition, conditions, fails
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment, is_parameter
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Code
from spawnfix.syntax.parts import Keys, Part

When = Moment | Context
"""A question is asked at a moment, or inside the children of one run (`Run.inside`), or for None at any time."""

_MOST_WRAPPERS = 6


@dataclass(frozen=True)
class Values:
    origins: list[ast.AST]
    """These expressions and definitions make the value. What cannot be followed, as `args.port`, stands for itself."""
    unknown: list[ast.AST]
    """The search stopped at these: a parameter without callers, a name that nothing binds, or a limit."""

    @property
    def is_complete(self) -> bool:
        return not self.unknown


def place_for(entry: Entry, node: ast.AST, at: When, keys: Keys = ()) -> Place:
    return place_of(entry, Part(node, keys), at if isinstance(at, Context) else context_at(entry, at))


def trace_of(entry: Entry, node: ast.AST, at: When = None, keys: Keys = ()) -> Trace:
    return tracing.trace(entry, place_for(entry, node, at, keys))


def values(entry: Entry, node: ast.AST, at: When = None, keys: Keys = ()) -> Values:
    """Returns where the value of an expression comes from, or with `keys` that of a part of it."""
    found = trace_of(entry, node, at, keys)
    return Values(list(found.nodes), list(found.unknown))


def origins(entry: Entry, node: ast.AST, at: When = None) -> list[ast.AST]:
    """Returns `values(...).origins`, for a question that is about what may be, and not about what must be."""
    return list(trace_of(entry, node, at).nodes)


def origins_in_sight(entry: Entry, node: ast.AST, at: When = None) -> list[ast.AST]:
    """Works like `origins`, but leaves out what other programs may pass to another module's function."""
    found = values(entry, node, at)
    theirs = [each for each in found.unknown if isinstance(each, ast.arg) and module_of(each) is not entry.main]
    if len(theirs) < len(found.unknown) or not theirs:
        return found.origins
    known = trace_of(entry, node, at)
    return [origin.node for origin in known.origins] if not known.wholes and known.origins else found.origins


def constant(entry: Entry, node: ast.AST | None, at: When = None) -> object:
    """Returns the one literal that an expression always is, or UNKNOWN."""
    if node is None:
        return UNKNOWN
    if isinstance(node, ast.Constant):
        return node.value
    return literal_of(trace_of(entry, node, at))


def entries(entry: Entry, mapping: ast.expr, key: object, at: When = None) -> list[ast.expr]:
    """Returns the expressions that are written for a dict's key: where it is made, assigned to or updated."""
    return [node for node in trace_of(entry, mapping, at, (key,)).written if isinstance(node, ast.expr)]


def classes_behind(entry: Entry, node: ast.AST, at: When = None) -> list[ast.ClassDef]:
    """Returns the program's own classes of which the value can be an instance."""
    found = []
    for origin in trace_of(entry, node, at).origins:
        found += tracing.classes_of(entry, origin)
    return list(dict.fromkeys(found))


def code_behind(entry: Entry, node: ast.AST, at: When = None) -> list[Code]:
    """Returns the program's own code that a call of this value runs, also through `partial` and callable objects."""
    found: list[Code] = []
    pending = [(place_for(entry, node, at), 0)]
    for place, wrappers in pending:
        for origin in tracing.trace(entry, place).origins:
            made = origin.node
            if isinstance(made, Code):
                found.append(made)
            elif isinstance(made, ast.Call) and is_partial(entry, made):
                if made.args and wrappers < _MOST_WRAPPERS:
                    pending.append((Place(made.args[0], origin.context), wrappers + 1))
                elif made.args:
                    entry.cut_off.append(made)
            else:
                for class_ in tracing.classes_of(entry, origin):
                    found += methods(entry, class_, "__call__") or methods(entry, class_, "forward")
    return list(dict.fromkeys(found))


def callers(entry: Entry, code: Code, at: Moment = None) -> list[ast.Call]:
    """Returns the calls of a function that the program writes out. Launches and decorators are not among them."""
    calls = invocations_during(entry, code, at)
    return [call.site for call in calls if isinstance(call.site, ast.Call) and not (call.handover or call.is_decorator)]


def never_runs(entry: Entry, node: ast.AST, at: When = None) -> bool:
    """Tells whether the target, or a literal argument in every call of its function, keeps the node from running."""
    return any(_fails(entry, condition, at) for condition in conditions(node)) or is_in_other_case(entry, node)


@fact
def _fails(entry: Entry, condition: Condition, at: When) -> bool:
    return fails(condition, partial(_fixed_value, entry, at))


def _fixed_value(entry: Entry, at: When, node: ast.expr) -> object:
    return fixed_literal(trace_of(entry, node, at)) if is_parameter(node) else value_on_target(entry, node)
