"""A script starts processes as it is imported, and each spawned child imports it again.

## What fails

A child that is not forked begins by running the script, so it reaches the launch too, and fails with `An attempt has
been made to start a new process before the current process has finished its bootstrapping phase`. A `Pool` replaces
the child and hangs. A DataLoader fails where it is iterated, a `Process` at `start()`, a `Manager` where it is made,
and a Lightning `Trainer` with `ddp_spawn` at `fit()`.

A guard that ends too early is reported as well: a later line that uses its variables raises `NameError` in each child.

Children are spawned by `mp.spawn`, by a spawn or forkserver context, and by default on macOS, on Windows and on Linux
from Python 3.14. The tests run spawn and forkserver on Linux; macOS and Windows were not run.

## The fix

The launch and the set-up go under `if __name__ == "__main__":`, so that they run once. Imports, definitions, cheap and
pure values, flags and library settings stay outside, where children find them.

```diff
 table = {1: "one", 2: "two"}

 def look_up(key):
     return table[key]

-with mp.Pool(2) as pool:
-    print(pool.map(look_up, [1, 2]))
+if __name__ == "__main__":
+    with mp.Pool(2) as pool:
+        print(pool.map(look_up, [1, 2]))
```

A definition between two guarded statements moves above them; where the order matters, there are two guards. A value
that the children read and that now stands under the guard is handed over, as `parent-only-global` does it.

If such a value cannot travel, as an open file cannot, the fix is unsafe: it leaves that set-up outside the guard, and
each child repeats it. So it is for a class whose body asks chance or the clock, and for what Lightning's children or
the `else` of an earlier guard read. It is also unsafe in a script with `# %%` cells, which the guard would span. There
is no fix if the children need something that depends on an earlier launch and cannot be sent.

## Left alone

- Forked children, notebooks, and a package's `__main__.py`, which children do not import.
- A launch behind any test of `__name__`, the current process or the environment.
- A DataLoader, `Process` or executor that is only made outside the guard, and a DataLoader that may have no workers.
- A launch inside a function of another module.
"""

import ast
import re
from collections.abc import Iterator

from spawnfix.codemods.missing_main_guard.layout import add_guard, read_by_code
from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.hoisting import names_read, names_written
from spawnfix.cures.remedy import Fix
from spawnfix.cures.script_gaps import cure, cured
from spawnfix.cures.stages import after, edits_between
from spawnfix.libraries.launchers import MULTIPROCESSING
from spawnfix.old import (
    Route,
    constant,
    default_method,
    is_parent_only,
    origins,
    qualified_name,
    routes,
    spawning,
    start_sites,
    tests_on,
)
from spawnfix.program import Program
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.guards import children_branch, guard_of, is_guard
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import ancestors, argument, function_of, parent, start, top_statement
from spawnfix.syntax.scopes import BUILTINS

_NAME = "missing-main-guard"
_BOOTSTRAP = "`An attempt has been made to start a new process before ... its bootstrapping phase`"
_TRAINER = re.compile(r"(pytorch_)?lightning\.[\w.]*Trainer")
_TITLE = "Add a `__main__` guard"
# A blocker is found in the guarded script, whose lines are not those of the user's file.
_PLACE = re.compile(r"(?:, at | \()(?:cell \d+, )?line \d+\)?")


def check(program: Program) -> Iterator[Problem]:
    if program.path is None or program.path.name == "__main__.py":
        return
    failures = {node: failure for node, failure in _failures(program) if not is_ignored(node, _NAME)}
    if failures:
        remedy, fix = _remedy(program, {top_statement(node) for node in failures})
        first = min(failures, key=start)
        yield Problem(first, f"{failures[first]} {remedy}", fix)


def _failures(program: Program) -> Iterator[tuple[ast.AST, str]]:
    sites = [(site, launch.launcher.label) for launch in spawning(program) for site in start_sites(launch)]
    for call in program.calls_to(*(f"{module}.Manager" for module in MULTIPROCESSING)):
        if default_method(program, call).name in ("spawn", "forkserver"):
            sites.append((call, "Manager"))
    sites += [(call, "Lightning's `ddp_spawn`") for call in _spawning_trainers(program)]
    for site, label in sites:
        for route in filter(_runs_in_children, routes(site, calls_only=True)):
            yield (
                route[0],
                f"Each child of {label} imports this script and gets here again, and fails with {_BOOTSTRAP}.",
            )
    for read in _stranded(program) if any(routes(site) for site, _ in sites) else ():
        error = f"NameError: name '{read.id}' is not defined"
        yield read, f"Each child imports this script and runs this line, which is outside the guard: `{error}`."


def _spawning_trainers(program: Program) -> Iterator[ast.Call]:
    for word in ("fit", "validate", "test", "predict") if program.mentions("ddp_spawn") else ():
        for call in program.index.calls.get(word, ()):
            made = origins(call.func.value) if isinstance(call.func, ast.Attribute) else []
            trainers = [o for o in made if isinstance(o, ast.Call) and _TRAINER.fullmatch(qualified_name(o.func))]
            if any(str(constant(argument(trainer, "strategy"))).startswith("ddp_spawn") for trainer in trainers):
                yield call


def _runs_in_children(route: Route) -> bool:
    tests = " ".join(map(ast.unparse, tests_on(route)))
    return not is_parent_only(route) and not re.search(r"environ|getenv|platform|os\.name", tests)


def _stranded(program: Program) -> Iterator[ast.Name]:
    """The first top-level read of each variable that only a guard binds."""
    for name, bindings in program.index.globals.bindings.items():
        if name in BUILTINS or program.index.star_imports or not all(guard_of(b.node) for b in bindings):
            continue
        for read in program.index.reads.get(name, ()):
            is_certain = not any(isinstance(outer, ast.If | ast.Try | ast.IfExp) for outer in ancestors(read))
            if is_certain and not function_of(read) and any(b in bindings for b in resolve(read)):
                yield read
                break


def _remedy(program: Program, failing: set[ast.stmt]) -> tuple[str, Fix | None]:
    guarded = after(program, add_guard(program, failing))
    blockers = cure(guarded).blockers | _out_of_reach(guarded)
    if not blockers:
        has_cells = re.search(r"(?m)^# ?%%", program.text) is not None
        remedy = "The fix puts the launch and its set-up under a `__main__` guard"
        return remedy + (", across the `# %%` cells." if has_cells else "."), _fix(program, guarded, safe=not has_cells)
    name, reason = next(iter(blockers.items()))
    remedy = f"A `__main__` guard would hide `{name}` from them, because {re.sub(_PLACE, '', reason)}."
    kept = _set_up_of(program, set(blockers), failing)
    partly = after(program, add_guard(program, failing, kept))
    if cure(partly).blockers or _out_of_reach(partly):
        return f"{remedy} Pass the workers what they need as arguments, then add the guard.", None
    return f"{remedy} The unsafe fix leaves its set-up outside, for each child to repeat.", _fix(
        program, partly, safe=False
    )


def _out_of_reach(program: Program) -> dict[str, str]:
    """Guarded variables that children read where nothing can hand them over, each with the reason."""
    branches = [statement for guard in program.index.statements for statement in children_branch(guard)]
    needed = {name: "they read it as they import the script" for s in branches for name in sorted(names_read(s))}
    if any(_spawning_trainers(program)):
        needed |= dict.fromkeys(sorted(read_by_code(program)), "Lightning sends them only the model and the data")
    theirs = {name for statement in branches for name in names_written(statement)}
    hidden = {
        name for statement in program.index.statements if guard_of(statement) for name in names_written(statement)
    }
    return {name: reason for name, reason in needed.items() if name in hidden - theirs}


def _set_up_of(program: Program, names: set[str], failing: set[ast.stmt]) -> set[ast.stmt]:
    found = set()
    for statement in reversed(program.index.statements):
        is_free = isinstance(parent(statement), ast.Module) and statement not in failing and not is_guard(statement)
        if is_free and names_written(statement) & names:
            found.add(statement)
            names = names | names_read(statement)
    return found


def _fix(program: Program, guarded: Program, *, safe: bool) -> Fix:
    return Fix(_TITLE, lambda: edits_between(program, cured(guarded)), safe)


RULE = Rule(
    _NAME,
    __doc__,
    check,
    symptoms=(
        "An attempt has been made to start a new process",
        "finished its bootstrapping phase",
        "freeze_support()",
    ),
)
