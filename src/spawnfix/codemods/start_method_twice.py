"""`set_start_method` is called when the start method is already settled, or a queue is made for another one.

## What fails

The call works once in a process, and only before anything has used the default. Otherwise it raises `RuntimeError:
context has already been set`:

- in a notebook, when its cell is run again;
- in a spawned child, which has its parent's method: in the worker, or at the top level of the script or of a module
  beside it, which the child imports;
- after another `set_start_method`, also in such a module, or in a loop;
- after a queue, a lock, a pool, a started process, `get_start_method()` or a tqdm bar, which makes a lock.

Where fork is the default, `mp.Queue()` or `mp.Lock()` cannot be sent to spawned children: `A SemLock created in a fork
context is being shared with a process in a spawn context`.

The tests run spawn on Linux; macOS and Windows were not run.

## The fix

`force=True` sets the method whatever came before.

```diff
-mp.set_start_method("spawn")
+mp.set_start_method("spawn", force=True)
```

A queue or lock that is sent to spawned children, or that was made before the call, is taken from their context:

```diff
-queue = mp.Queue()
-mp.set_start_method("spawn")
+queue = mp.get_context("spawn").Queue()
+mp.set_start_method("spawn", force=True)
```

If there is such a queue and the method is not written out, the fix is unsafe, and only adds `force=True`.

## Left alone

- A call with `force`, inside a `try` or `suppress` that catches the error, or behind a test of the current method.
- One call under a script's `__main__` guard, before anything else; calls in branches that exclude each other.
- A call at the top level of a script that starts no spawned child.
"""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.contexts import make_in_context
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import set_argument
from spawnfix.libraries.launchers import METHOD_QUESTIONS, MULTIPROCESSING, SETTLING_CALLS, Pickler
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.locks import made_for_fork
from spawnfix.processes.launches import Launch
from spawnfix.processes.primitives import default_context_primitives
from spawnfix.program import Program
from spawnfix.semantics.order import Route, precedes
from spawnfix.syntax.conditions import UNKNOWN, Condition, conditions
from spawnfix.syntax.facts import fact
from spawnfix.syntax.guards import tells_processes_apart
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    ancestors,
    argument,
    called_name,
    end,
    function_of,
    has_unpacking,
    last_word,
    start,
    statement_of,
    walk,
    where,
)
from spawnfix.syntax.parts import reach_into
from spawnfix.syntax.scopes import owner_of

_CAUGHT_AS = ("RuntimeError", "Exception", "BaseException")
_SEMLOCK = "A SemLock created in a fork context"


def check(program: Program) -> Iterator[Problem]:
    moved: set[ast.Call] = set()
    for call in program.start_method_calls():
        if module_of(call) is program.main and _can_raise(program, call):
            routes = [route for route in program.evident_routes(call) if not _is_careful(program, route)]
            if found := _cause(program, call, routes):
                cause, launches = found
                locks = _locks_before(program, call, routes)
                moved.update(locks)
                message = f"This raises `context has already been set` {cause}. The fix adds `force=True`."
                broken = dict.fromkeys([*launches, *_senders(program, locks)])
                yield Problem(call, message, _force(program, call, locks), tuple(broken))
    yield from _in_imported_modules(program)
    yield from _sent_across_contexts(program, moved)


# When a call raises


def _cause(program: Program, call: ast.Call, routes: list[Route]) -> tuple[str, list[Launch]] | None:
    """Returns when or why the call raises, as a phrase, and the launches that this breaks."""
    if cause := _cause_in_parent(program, call, routes):
        return cause, [launch for launch in program.every_launch() if launch.routes_before(call)]
    importing = program.importing_launches()
    running = [launch for launch in importing if _raises_in_children(program, launch, call)]
    if running:
        return f"in the children of {running[0].launcher.label} at {where(running[0].call)}", running
    if importing and any(not route.is_main_only for route in routes):
        return "in each spawned child, which imports this script again", importing
    return None


def _cause_in_parent(program: Program, call: ast.Call, routes: list[Route]) -> str | None:
    for settler in _settlers(program):
        for earlier in program.evident_routes(settler):
            for route in routes:
                if earlier != route and precedes(earlier, route) and _always_with(program, earlier, route):
                    return f"because {where(_step_to_name(program, earlier, route))} has settled the start method"
    for route in routes:
        if route.is_repeated and all(_is_steady(program, each) for each in route.conditions):
            return "in the second round of the loop"
    if program.in_kernel and routes:
        return "when the cell is run again"
    return None


def _raises_in_children(program: Program, launch: Launch, call: ast.Call) -> bool:
    if any(not each.is_exit and not _is_met(program, each) for each in conditions(call)):
        return False
    return any(not _is_careful(program, route) for route in launch.child_routes(call))


@fact
def _settlers(program: Program) -> list[ast.AST]:
    """Returns the places at which the default start method is set, or is used and so becomes final."""
    found: list[ast.AST] = [*program.start_method_calls(), *default_context_primitives(program)]
    getters = program.calls_to(*(f"{module}.get_start_method" for module in MULTIPROCESSING))
    found += [call for call in getters if not call.args and not call.keywords]
    found += program.calls_to(*SETTLING_CALLS)
    for launch in program.every_launch():
        if not launch.chosen_method and launch.launcher.pickler is not Pickler.UNSEEN:
            found += launch.start_sites
    return found


def _shared_steps(one: Route, other: Route) -> int:
    """Counts the steps that two routes begin with alike."""
    count = 0
    while count < min(len(one.steps), len(other.steps)) - 1 and one.steps[count] is other.steps[count]:
        count += 1
    return count


def _step_to_name(program: Program, earlier: Route, later: Route) -> ast.AST:
    """Returns the last step of the earlier route that is in the user's file, and that the later one does not take."""
    own = [step for step in earlier.steps if module_of(step) is program.main and step not in later.steps]
    return own[-1] if own else earlier.first


def _always_with(program: Program, earlier: Route, later: Route) -> bool:
    """Tells whether a run that takes the later route has surely taken the earlier one."""
    fork = _shared_steps(earlier, later)
    for number, step in enumerate(earlier.steps):
        for condition in conditions(step):
            if condition not in later.conditions:
                if not condition.is_exit and not _is_met(program, condition):
                    return False
            elif number > fork and not _is_steady(program, condition):
                return False  # The test is made a second time, and may ask whether this is the first.
    return True


def _is_met(program: Program, condition: Condition) -> bool:
    """Tells whether a test never keeps the parent from settling the method."""
    test = condition.test
    if program.outcome_on_target(test) is condition.holds:
        return True
    if module_of(test) is program.main and tells_processes_apart(test):
        return True
    return _asks_for_method(program, test)


def _is_steady(program: Program, condition: Condition) -> bool:
    """Tells whether a test comes out the same way each time, because nothing changes what it reads."""
    test = condition.test
    if _is_met(program, condition):
        return True
    for name in walk(test):
        if not isinstance(name, ast.Name) or program.qualified_name(name):
            continue
        if owner_of(name) is program.index.globals and len(program.writes_to(name.id)) <= 1:
            continue
        if program.constant(reach_into(name)[0]) is UNKNOWN or owner_of(name).parent is None:
            return False
    return True


# Calls that are prepared for it


def _can_raise(program: Program, call: ast.Call) -> bool:
    force = argument(call, "force", 1)
    if has_unpacking(call) or (force is not None and program.constant(force) is not False):
        return False
    return not _is_careful(program, Route((call,))) and not program.expects_error(call)


def _is_careful(program: Program, route: Route) -> bool:
    if any(_asks_for_method(program, condition.test) for condition in route.conditions):
        return True
    return any(map(_is_caught, route.steps))


def _asks_for_method(program: Program, test: ast.expr) -> bool:
    """Tells whether the test looks at the current start method, itself or through a variable."""
    nodes = walk(test)
    for name in [node for node in nodes if isinstance(node, ast.Name)]:
        nodes += [origin.func for origin in program.origins(name) if isinstance(origin, ast.Call)]
    return any(last_word(node) in METHOD_QUESTIONS for node in nodes)


def _is_caught(node: ast.AST) -> bool:
    """Tells whether a `try` or a `suppress` around the node catches the error."""
    for outer in ancestors(node):
        if isinstance(outer, ast.Try) and start(node) <= end(outer.body[-1]):
            if any(handler.type is None or _names_error(handler.type) for handler in outer.handlers):
                return True
        elif isinstance(outer, ast.With):
            for item in outer.items:
                manager = item.context_expr
                if isinstance(manager, ast.Call) and called_name(manager) == "suppress" and _names_error(manager):
                    return True
    return False


def _names_error(root: ast.AST) -> bool:
    return any(last_word(node) in _CAUGHT_AS for node in walk(root))


# Calls in the user's other modules


def _in_imported_modules(program: Program) -> Iterator[Problem]:
    for call in program.start_method_calls():
        if module_of(call) is program.main or function_of(call) or not _can_raise(program, call):
            continue
        routes = program.routes(call)
        if not routes or not all(_is_met(program, each) for each in conditions(call)):
            continue
        if launches := _launches_importing(program, routes[0]):
            statement = statement_of(routes[0].first)
            failure = f"Each spawned child imports this module, and {where(call, statement)} raises"
            message = f"{failure} `context has already been set`. The fix adds `force=True` there."
            yield Problem(statement, message, _force(program, call, []), tuple(launches))


def _launches_importing(program: Program, route: Route) -> list[Launch]:
    """Returns the launches whose children import the route's module: with the script, or to find their worker."""
    found = [] if route.is_main_only else list(program.importing_launches())
    for launch in program.launches():
        is_home = any(module_of(worker) is module_of(route.node) for worker in launch.workers)
        if launch.imports_main and is_home and launch not in found:
            found.append(launch)
    return found


# Queues and locks


@fact
def _lock_gaps(program: Program) -> list[Gap]:
    """Returns the locks that cannot be sent. A notebook's own workers are left to worker-in-main, which may fork."""
    found: list[Gap] = []
    if not default_context_primitives(program):
        return found
    for launch in program.launches():
        if not (program.in_kernel and any(module_of(worker) is program.main for worker in launch.workers)):
            found += [gap for gap in program.gaps(launch) if gap.lack is Lack.LOCK]
    return found


def _senders(program: Program, makers: list[ast.Call]) -> list[Launch]:
    return list(dict.fromkeys(gap.launch for gap in _lock_gaps(program) if gap.node in makers))


def _sent_across_contexts(program: Program, moved: set[ast.Call]) -> Iterator[Problem]:
    for maker in default_context_primitives(program):
        launches = _senders(program, [maker])
        if maker in moved or not launches:
            continue
        launch = launches[0]
        failure = f"This is made for forked children, and {launch.launcher.label} at {where(launch.call)} sends"
        message = f"{failure} it to others: `{_SEMLOCK}`. The fix takes it from the {launch.method} context."
        fix = Fix(f"Take it from the {launch.method} context", partial(make_in_context, program, maker, launch.method))
        yield Problem(maker, message, fix, tuple(launches))


def _locks_before(program: Program, call: ast.Call, routes: list[Route]) -> list[ast.Call]:
    """Returns the queues and locks that are made for a fork before the call chooses another method."""
    if _method_of(program, call) == "fork":
        return []
    earlier = []
    for maker in default_context_primitives(program):
        for making in program.evident_routes(maker):
            if any(precedes(making, route) for route in routes):
                earlier.append(maker)
    return made_for_fork(program, earlier)


def _method_of(program: Program, call: ast.Call) -> str:
    given = argument(call, "method", 0)
    return program.named_method(given).name if given else "unknown"


def _force(program: Program, call: ast.Call, locks: list[ast.Call]) -> Fix:
    method = _method_of(program, call)

    def steps() -> list[Edit]:
        edits = []
        if method != "unknown":
            for maker in locks:
                edits += make_in_context(program, maker, method)
        return edits + set_argument(call, "force", 1, "True")

    return Fix("Set the start method with `force=True`", steps, safe=not locks or method != "unknown")


RULE = Rule("start-method-twice", __doc__, check, symptoms=("context has already been set", _SEMLOCK))
