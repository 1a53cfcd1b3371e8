"""`set_start_method` is called too late or twice, or a queue is made for a different start method.

## What fails

The call works once in a process, and only before anything has used the default. Otherwise it raises `RuntimeError:
context has already been set`:

- in a notebook, when its cell is run again;
- in a spawned child, which has its parent's method: in the worker, or at the top level of the script or of a module
  beside it, which the child imports;
- after another `set_start_method`, also in such a module; in a loop, or in a function or constructor that runs twice;
- after a queue, a lock, a pool, a manager, a started process, `get_start_method()` or a tqdm bar, which has a lock;
- after a launch by spawn or forkserver, even from a context of its own.

Two of these fail in Python 3.12 and 3.14.0, but work in 3.13.16, 3.14.8 and 3.15: a call after a launch from its own
context, and a top-level call with a fork server, which now imports the script only once. spawnfix does not know the
patch release, so it reports both for 3.13 and 3.14, and the finding says so.

Where fork is the default, `mp.Queue()` or `mp.Lock()` cannot be sent to spawned children: `A SemLock created in a fork
context is being shared with a process in a spawn context`.

tqdm's `process_map` makes such a lock itself. The fix then gives tqdm one of the children's context.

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

If there is such a queue and the method is not a literal, the fix is unsafe, and only adds `force=True`.

## Left alone

- A call with `force`, inside a `try` or `suppress` that catches the error, or behind a test of the current method.
  `get_start_method() != "spawn"` does not count where the default is another method: without `allow_none=True`, that
  call itself sets the default.
- One call under a script's `__main__` guard, before anything else; calls in branches that exclude each other.
- A call behind a flag that changes, as in `if not ready:`, and one in a branch for another platform.
- A call at the top level of a script that starts no spawned child; from Python 3.15 on, also if its children come
  from a fork server. That still fails under `python -m`, which spawnfix infers only from a relative import.
"""

import ast
from collections.abc import Iterator

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.codemods.start_method_twice.locks import SEMLOCK, senders, sent_across_contexts, sent_by_libraries
from spawnfix.codemods.start_method_twice.releases import imports_with_method_set, only_early_for
from spawnfix.codemods.start_method_twice.settling import can_raise, is_careful, is_met, why_it_raises
from spawnfix.cures.contexts import make_in_context
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import set_argument
from spawnfix.processes.gaps.locks import made_for_fork
from spawnfix.processes.launches import Launch
from spawnfix.processes.primitives import default_context_primitives
from spawnfix.program import Program
from spawnfix.semantics.order import Route, precedes
from spawnfix.syntax.conditions import conditions
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    argument,
    function_of,
    where,
)


def check(program: Program) -> Iterator[Problem]:
    moved: set[ast.Call] = set()
    for call in program.start_method_calls():
        if (module_of(call) is program.main or function_of(call)) and can_raise(program, call):
            routes = [route for route in program.evident_routes(call) if not is_careful(program, route)]
            if found := why_it_raises(program, call, routes):
                cause, launches = found
                locks = _locks_before(program, call, routes)
                moved.update(locks)
                message = f"This raises `context has already been set` {cause}. The fix adds `force=True`."
                broken = dict.fromkeys([*launches, *senders(program, locks)])
                yield Problem(call, message, _force(program, call, locks), tuple(broken))
    yield from _in_imported_modules(program)
    yield from sent_across_contexts(program, moved)
    yield from sent_by_libraries(program)


def _in_imported_modules(program: Program) -> Iterator[Problem]:
    for call in program.start_method_calls():
        if module_of(call) is program.main or function_of(call) or not can_raise(program, call):
            continue
        routes = program.routes(call)
        if not routes or not all(is_met(program, each) for each in conditions(call)):
            continue
        if launches := _launches_importing(program, routes[0]):
            failure = f"Each spawned child imports this module (by {where(routes[0].first)}), and this raises"
            when = "" if routes[0].is_main_only else only_early_for(program, launches)
            message = f"{failure} `context has already been set`{when}. The fix adds `force=True`."
            yield Problem(call, message, _force(program, call, []), tuple(launches))


def _launches_importing(program: Program, route: Route) -> list[Launch]:
    """Returns the launches whose children import the route's module: with the script, or to find their worker."""
    found = [] if route.is_main_only else list(program.importing_launches())
    for launch in program.launches():
        is_home = any(module_of(worker) is module_of(route.node) for worker in launch.workers)
        if launch.imports_main and is_home and launch not in found:
            found.append(launch)
    return [launch for launch in found if route.is_main_only or imports_with_method_set(program, launch)]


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


RULE = Rule("start-method-twice", __doc__, check, symptoms=("context has already been set", SEMLOCK))
