"""A script starts processes outside `if __name__ == "__main__":`, so each spawned child does it again.

## What fails

A child that is not forked begins by running the script, so it reaches the launch too, and fails with `An attempt has
been made to start a new process before the current process has finished its bootstrapping phase`. A `Pool` replaces
the child and hangs. A DataLoader fails where it is iterated, a `Process` at `start()`, a `Manager` where it is made,
and a Lightning `Trainer` with `ddp_spawn` at `fit()`. With scipy's `workers=` on Linux up to Python 3.13 there is no
error: the whole script silently runs again. See [the libraries that start processes](../libraries.md).

A guard that covers too little is reported as well:

- A line below the guard uses its variables, and raises `NameError` in each child.
- A line outside it does harm when each child repeats it: it registers a clean-up with `atexit`, removes files, empties
  a log or changes to a relative folder.
- A line outside it overwrites a file, or prints what the guarded code computed. These two are not reported if the
  script asks for spawn itself.

Children are spawned by `mp.spawn`, by a spawn or forkserver context, and by default on macOS, on Windows and on Linux
from Python 3.14.

## The fix

The launch and the set-up go under `if __name__ == "__main__":`, so that they run once. Imports, definitions, values
that are cheap and have no side effects, flags and library settings stay outside, where children find them.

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

A definition between two guarded statements moves above them; where the order matters, there are two guards. If the
children read a value that is now under the guard, it is passed to them, as in
[parent-only-global](parent-only-global.md).

If passing it would need [the helper](../helper.md) or could change the result, the fix makes the launch fork instead,
where it can, and adds no guard. `--strategy fork` always asks for that. Without a fork, the fix is unsafe in these
cases:

- A value cannot be sent, such as an open file. The code that makes it stays outside the guard, and each child repeats
  it. The same goes for values that Lightning's children, or the `else` of an existing guard, read.
- The children depend on [state that only a forked child inherits](../limits.md#fork-only-state).

If another file imports the script, a guard would also stop it from running there. The launch then forks where it can.
Otherwise the guard is unsafe, and there is none if it would hide a name that the other file uses.

There is no fix if the children need something that depends on an earlier launch and cannot be sent.

### A script with `# %%` cells

Each cell that needs a guard gets its own, and no line leaves its cell, so the script still runs cell by cell. A kernel
shows no value from under an `if`. So a last line that is there to be displayed becomes
`df.head() if __name__ == "__main__" else None`. For the workers, see [worker-in-main](worker-in-main.md).

## Left alone

- Forked children, notebooks, and a package's `__main__.py`, which children do not import.
- A launch behind any test of `__name__` or the current process, or in a branch for another platform.
- A launch behind a test of the environment, or one of the platform that cannot be worked out. It is not judged.
- A DataLoader, `Process` or executor that is only made outside the guard, and a DataLoader that may have no workers.
"""

import ast
from collections.abc import Iterator

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.processes.launches import Launch
from spawnfix.processes.reimport import unguarded_routes
from spawnfix.processes.repeated_set_up import WRITES_FILE, repeated_set_up
from spawnfix.processes.start_methods import platform_method, spared_machines, start_method_calls
from spawnfix.program import Program
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.guards import guard_of
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import ancestors, function_of, start, top_statement
from spawnfix.syntax.scopes import BUILTINS

_NAME = "missing-main-guard"
_BOOTSTRAP = "`An attempt has been made to start a new process before ... its bootstrapping phase`"


def check(program: Program) -> Iterator[Problem]:
    if program.main.path is None or program.main.path.name == "__main__.py":
        return
    # A child fails as it imports the script, whichever launch has started it.
    launches = tuple(program.importing_launches())
    failures = dict(_failures(program))
    wanted = [node for node in failures if not is_ignored(node, _NAME)]
    if wanted:
        # Most scripts have their guard, and need none of this code.
        from spawnfix.codemods.missing_main_guard.remedy import guard_remedy

        remedy = guard_remedy(program, {top_statement(node) for node in wanted})
        repeated = dict(repeated_set_up(program))
        first = min(wanted, key=lambda node: (node in repeated, start(node)))
        yield Problem(first, f"{failures[first]} {remedy.sentence}", remedy.fix, launches)
    for node, failure in failures.items():
        if node not in wanted:
            yield Problem(node, failure, None, launches)  # The engine drops it, and the verdict says that it did.


def _failures(program: Program) -> Iterator[tuple[ast.AST, str]]:
    """Yields each place at which an importing child fails, with the words for it."""
    is_launched = False
    for launch in program.importing_launches():
        routes = [route for site in launch.start_sites for route in program.routes(site)]
        # A mere mention of a function that launches makes no script of a module.
        is_launched = is_launched or any(route.is_main_only or route.is_evident for route in routes)
        for route in unguarded_routes(launch):
            if not program.possible_guard(route):
                child = f"Each child of {_label(launch)}"
                yield route.first, f"{child} imports this script and gets here again, and {_outcome(launch)}"
    if is_launched:
        is_by_default = any(launch.start_method.is_default for launch in program.importing_launches())
        for node, act in repeated_set_up(program):
            # An author who has asked for spawn has seen the children write the script's files.
            if is_by_default or act != WRITES_FILE:
                yield node, f"Each child {act} as it imports this script, since this line is outside the guard."
        for read in _reads_below_guard(program):
            error = f"NameError: name '{read.id}' is not defined"
            yield read, f"Each child imports this script and runs this line, which is outside the guard: `{error}`."
        if is_by_default:
            for read in _reports_below_guard(program):
                yield read, f"Each child runs this line too, which is outside the guard, and has another `{read.id}`."


def _outcome(launch: Launch) -> str:
    """A library that avoids only the first fork does fork in the child, which Python lets pass."""
    entry = launch.entry
    if launch.launcher.method_if_unset and platform_method(entry).name == "fork" and not start_method_calls(entry):
        return "silently runs all of it once more."
    return f"fails with {_BOOTSTRAP}.{spared_machines(launch, launch.start_method)}"


def _label(launch: Launch) -> str:
    """Names the launcher, and the strategy that makes it spawn if it has such."""
    for strategy, method in launch.launcher.strategies.items():
        if method == launch.method:
            return f"{launch.launcher.label}'s `{strategy}`"
    return launch.launcher.label


def _reads_below_guard(program: Program) -> Iterator[ast.Name]:
    """Yields the first top-level read of each variable that only a guard binds."""
    for name, bindings in program.index.globals.bindings.items():
        if name in BUILTINS or not all(guard_of(binding.node) for binding in bindings) or program.star_writes(name):
            continue
        for read in program.index.reads[name]:
            if function_of(read) or any(isinstance(outer, ast.If | ast.Try | ast.IfExp) for outer in ancestors(read)):
                continue
            if any(binding in bindings for binding in resolve(read)):
                yield read
                break


def _reports_below_guard(program: Program) -> Iterator[ast.Name]:
    """Yields the reads of a variable that a guard sets anew, in calls below it that are made for their effect."""
    for name, bindings in program.index.globals.bindings.items():
        guarded = [binding for binding in bindings if guard_of(binding.node) and binding.kind == "assign"]
        if not guarded or all(guard_of(binding.node) for binding in bindings):
            continue
        for read in program.index.reads[name]:
            if isinstance(top_statement(read), ast.Expr) and any(binding in guarded for binding in resolve(read)):
                yield read
                break


RULE = Rule(
    _NAME,
    __doc__,
    check,
    symptoms=(
        "An attempt has been made to start a new process",
        "finished its bootstrapping phase",
        "freeze_support()",
        "subprocesses has abruptly died",
    ),
)
