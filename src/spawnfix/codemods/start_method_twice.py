"""`set_start_method` is called when the start method is already settled.

## What fails

The call works once in a process, and only before anything has used the default. Otherwise it raises `RuntimeError:
context has already been set`:

- in a notebook, when its cell is run again;
- in a spawned child, which has its parent's method: in the worker, or at the top level of the script that it imports;
- after another `set_start_method`, or in a loop;
- after a queue, a lock, a pool, a started process, `get_start_method()` or a tqdm bar, which makes a lock.

The tests run spawn on Linux; macOS and Windows were not run.

## The fix

`force=True` sets the method whatever came before.

```diff
-mp.set_start_method("spawn")
+mp.set_start_method("spawn", force=True)
```

A queue or lock that was made for forked children before the call could not be sent to spawned ones after it, so it is
taken from the new method's context:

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

from spawnfix.analysis.children import children_of, spawning, start_sites
from spawnfix.analysis.flow import loops_around
from spawnfix.analysis.guards import Route, comes_before, conditions, is_parent_only, routes
from spawnfix.analysis.launchers import MULTIPROCESSING
from spawnfix.analysis.launches import launches
from spawnfix.analysis.primitives import default_context_primitives
from spawnfix.analysis.program import Program, fact
from spawnfix.analysis.start_methods import named_method, start_method_calls
from spawnfix.analysis.tree import ancestors, argument, end, has_unpacking, start, where
from spawnfix.analysis.values import constant
from spawnfix.codemods.rule import Fix, Problem, Rule
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import set_argument
from spawnfix.editing.contexts import make_in_context

_CATCHES = re.compile(r"\b(RuntimeError|Exception|BaseException)\b")
_BARS = [f"tqdm{module}.{bar}" for module in ("", ".auto", ".std") for bar in ("tqdm", "trange")]


def check(program: Program) -> Iterator[Problem]:
    for call in start_method_calls(program):
        force = argument(call, "force", 1)
        if has_unpacking(call) or (force is not None and constant(force) is not False) or _is_careful((call,)):
            continue
        ways = [route for route in routes(call, calls_only=True) if not _is_careful(route)]
        if cause := _cause(program, call, ways):
            message = f"This raises `context has already been set` {cause}. The fix adds `force=True`."
            yield Problem(call, message, _force(program, call, ways))


def _is_careful(route: Route) -> bool:
    if any(re.search(r"get_start_method|get_context|_actual_context", ast.unparse(t)) for t in conditions(route)):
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
    if any(loops_around(node) for way in ways if not conditions(way) for node in way):
        return "in the second round of the loop"
    if program.in_kernel:
        return "when the cell is run again" if ways else None
    for launch in spawning(program):
        if children_of(program, launch).run(call) and not conditions((call,)):
            return f"in the children of {launch.launcher.label} at {where(launch.call)}"
    if spawning(program) and any(not is_parent_only(way) for way in ways):
        return "in each spawned child, which imports this script again"
    return None


def _always_with(earlier: Route, later: Route) -> bool:
    """Whether no test decides on the earlier one alone, which could exclude the later one."""
    return set(conditions(earlier)) <= set(conditions(later))


@fact
def _settlers(program: Program) -> list[ast.AST]:
    getters = [f"{module}.{word}" for module in MULTIPROCESSING for word in ("get_start_method", "Manager")]
    found: list[ast.AST] = [*start_method_calls(program), *default_context_primitives(program)]
    found += [call for call in program.calls_to(*getters) if not call.args and not call.keywords]
    found += program.calls_to(*_BARS)
    return found + [site for launch in launches(program) if not launch.chosen_method for site in start_sites(launch)]


def _force(program: Program, call: ast.Call, ways: list[Route]) -> Fix:
    given = argument(call, "method", 0)
    method = named_method(given).name if given else "unknown"
    forked = [
        maker
        for maker in (default_context_primitives(program) if method != "fork" else ())
        if any(comes_before(route, way) for route in routes(maker, calls_only=True) for way in ways)
        and not any(
            comes_before(r, route) for c in start_method_calls(program) for r in routes(c) for route in routes(maker)
        )
        and program.target.default_method == "fork"
    ]

    def steps() -> list[Edit]:
        moved = [change for maker in forked if method != "unknown" for change in make_in_context(maker, method)]
        return moved + set_argument(call, "force", 1, "True")

    return Fix("Set the start method with `force=True`", steps, safe=not forked or method != "unknown")


RULE = Rule("start-method-twice", __doc__, check, symptoms=("context has already been set",))
