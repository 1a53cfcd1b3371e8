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
import re
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.contexts import make_in_context
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import set_argument
from spawnfix.libraries.launchers import MULTIPROCESSING
from spawnfix.old import (
    Route,
    children_of,
    comes_before,
    constant,
    default_method,
    imported_setters,
    is_parent_only,
    launches,
    named_method,
    program_of,
    routes,
    spawning,
    start_method_calls,
    start_sites,
    tests_on,
)
from spawnfix.processes.pickling import sent_by
from spawnfix.processes.primitives import default_context_primitives
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import loops_around
from spawnfix.syntax.nodes import ancestors, argument, end, has_unpacking, start, where

_CATCHES = re.compile(r"\b(RuntimeError|Exception|BaseException)\b")
_SEMLOCK = "A SemLock created in a fork context"
_BARS = [f"tqdm{module}.{bar}" for module in ("", ".auto", ".std") for bar in ("tqdm", "trange")]


def check(program: Program) -> Iterator[Problem]:
    moved: set[ast.Call] = set()
    for call in filter(_can_raise, start_method_calls(program)):
        ways = [route for route in routes(call, calls_only=True) if not _is_careful(route)]
        if cause := _cause(program, call, ways):
            message = f"This raises `context has already been set` {cause}. The fix adds `force=True`."
            forked = _made_for_fork(program, call, ways)
            moved.update(forked)
            yield Problem(call, message, _force(call, forked))
    yield from _in_imported_modules(program)
    yield from (problem for problem in _sent_across_contexts(program) if problem.node not in moved)


def _can_raise(call: ast.Call) -> bool:
    force = argument(call, "force", 1)
    return not (has_unpacking(call) or (force is not None and constant(force) is not False) or _is_careful((call,)))


def _in_imported_modules(program: Program) -> Iterator[Problem]:
    if not any(launch.imports_main for launch in launches(program)):
        return
    for call, statement in imported_setters(program).items():
        is_run_again = bool(spawning(program)) and not is_parent_only((statement,))
        workers = (worker for launch in launches(program) if launch.imports_main for worker in launch.workers)
        is_run_again = is_run_again or any(program_of(worker) is program_of(call) for worker in workers)
        if is_run_again and _can_raise(call) and not tests_on((call,)):
            failure = f"Each spawned child imports this module, and {where(call, statement)} raises"
            message = f"{failure} `context has already been set`. The fix adds `force=True` there."
            yield Problem(statement, message, _force(call, []))


def _sent_across_contexts(program: Program) -> Iterator[Problem]:
    """A notebook's own workers are left to worker-in-main, which may fork them."""
    for maker in default_context_primitives(program):
        if default_method(program, maker).name != "fork" or not routes(maker):
            continue
        for launch in launches(program):
            if not launch.imports_main or launch.launcher.pickles_under_fork:
                continue
            if program.in_kernel and any(program_of(worker) is program for worker in launch.workers):
                continue
            if any(maker in sent_by(run) for run in launch.sends[0].runs):
                failure = f"This is made for forked children, and {launch.launcher.label} at {where(launch.call)} sends"
                message = f"{failure} it to others: `{_SEMLOCK}`. The fix takes it from the {launch.method} context."
                title = f"Take it from the {launch.method} context"
                yield Problem(maker, message, Fix(title, partial(make_in_context, maker, launch.method)))
                break


def _is_careful(route: Route) -> bool:
    if any(re.search(r"get_start_method|get_context|_actual_context", ast.unparse(t)) for t in tests_on(route)):
        return True
    for node in route:
        for outer in ancestors(node):
            if isinstance(outer, ast.Try) and start(node) <= end(outer.body[-1]):
                if any(h.type is None or _CATCHES.search(ast.unparse(h.type)) for h in outer.handlers):
                    return True
            elif isinstance(outer, ast.With) and any("suppress(" in ast.unparse(item) for item in outer.items):
                return True
    return False


def _cause(program: Program, call: ast.Call, ways: list[Route]) -> str | None:
    for node in _settlers(program):
        for earlier in routes(node, calls_only=True):
            if any(comes_before(earlier, way) and _always_with(earlier, way) for way in ways):
                return f"because {where(earlier[0] if node is call else node)} has settled the start method"
    if any(loops_around(node) for way in ways if not tests_on(way) for node in way):
        return "in the second round of the loop"
    if program.in_kernel:
        return "when the cell is run again" if ways else None
    for launch in spawning(program):
        if children_of(program, launch).run(call) and not tests_on((call,)):
            return f"in the children of {launch.launcher.label} at {where(launch.call)}"
    if spawning(program) and any(not is_parent_only(way) for way in ways):
        return "in each spawned child, which imports this script again"
    return None


def _always_with(earlier: Route, later: Route) -> bool:
    """Whether no test decides on the earlier one alone, which could exclude the later one."""
    return set(tests_on(earlier)) <= set(tests_on(later))


@fact
def _settlers(program: Program) -> list[ast.AST]:
    getters = [f"{module}.{word}" for module in MULTIPROCESSING for word in ("get_start_method", "Manager")]
    found: list[ast.AST] = [*start_method_calls(program), *default_context_primitives(program)]
    found += [call for call in program.calls_to(*getters) if not call.args and not call.keywords]
    found += program.calls_to(*_BARS)
    found += [statement for call, statement in imported_setters(program).items() if not tests_on((call,))]
    return found + [site for launch in launches(program) if not launch.chosen_method for site in start_sites(launch)]


def _method_of(call: ast.Call) -> str:
    given = argument(call, "method", 0)
    return named_method(given).name if given else "unknown"


def _made_for_fork(program: Program, call: ast.Call, ways: list[Route]) -> list[ast.Call]:
    return [
        maker
        for maker in (default_context_primitives(program) if _method_of(call) != "fork" else ())
        if any(comes_before(route, way) for route in routes(maker, calls_only=True) for way in ways)
        and not any(
            comes_before(r, route) for c in start_method_calls(program) for r in routes(c) for route in routes(maker)
        )
        and program.target.default_method == "fork"
    ]


def _force(call: ast.Call, forked: list[ast.Call]) -> Fix:
    method = _method_of(call)

    def steps() -> list[Edit]:
        moved = [change for maker in forked if method != "unknown" for change in make_in_context(maker, method)]
        return moved + set_argument(call, "force", 1, "True")

    return Fix("Set the start method with `force=True`", steps, safe=not forked or method != "unknown")


RULE = Rule("start-method-twice", __doc__, check, symptoms=("context has already been set", _SEMLOCK))
