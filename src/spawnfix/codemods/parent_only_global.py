"""A script's worker reads a global that only the parent process sets or changes.

## What fails

A spawned child imports the script again and skips `if __name__ == "__main__":`. Whatever is done there, or in a
`main()` through `global`, has not happened in the child:

| Only the parent | The child |
|---|---|
| binds a variable, imports a module or defines a function | fails with `NameError: name 'args' is not defined` |
| imports a submodule, such as `PIL.Image`, where the child imports only `PIL` | fails with `AttributeError` |
| rebinds a variable, or changes an item, an attribute or a class attribute | silently uses the old value |
| fills a cache on first use, from an argument for which the children pass another value | silently caches another result |
| changes a variable or class in another of your modules, directly or through a function | silently uses the old value |
| patches something in a test, with `mock` or `monkeypatch` | silently uses the real thing |
| sets up `logging` | silently drops its records, or logs them as `__mp_main__` |
| sets a seed, or draws numbers after a top-level seed | silently draws other numbers, or repeats the parent's |

The rule also reports these differences from a fork:

- A top-level queue, lock or anonymous `mmap`: each child makes its own, so it is not shared.
- A top-level value that depends on random numbers, the clock or the order of a set: each child gets another.
- A global that is also passed as an argument: the child has two separate objects.
- A top-level change below the guard: the child's import makes it before the worker runs.
- A DataLoader whose workers write to the parent's tensors, unless the script asks for spawn.

Children are spawned by `mp.spawn`, by a spawn or forkserver context, and by default on macOS, on Windows and on Linux
from Python 3.14.

## The fix

The children get what a forked child would have. Imports, definitions, and cheap statements without side effects move
above the guard:

```diff
 settings = {"scale": 1}
+settings["scale"] = 10

 if __name__ == "__main__":
-    settings["scale"] = 10
     mp.spawn(worker, nprocs=2)
```

Anything else is computed once, in the parent, and passed: as an argument of the worker, through a pool's initializer,
or through a DataLoader's `worker_init_fn`. A change is also passed, not moved, if another script imports this one and
would see it.

```diff
-def worker(rank):
+def worker(rank, args):
     print(args.epochs)

 if __name__ == "__main__":
     args = parser.parse_args()
-    mp.spawn(worker, nprocs=2)
+    mp.spawn(worker, nprocs=2, args=(args,))
```

If the launch offers no way to pass a value, or
[pickling would change its behaviour](worker-in-main.md#moving-the-code), the fix makes the launch fork, provided that
it runs on Linux and the parent has not started CUDA. Otherwise it adds one call of [the helper](../helper.md), which
sends the values. If the script says `"spawn"`, the helper is tried first. `--strategy fork` and `by-value` pick the
fork or the helper directly, and `module` never forks.

In [a test or a library](../projects.md#tests-and-libraries), the parent is whoever calls the function, and the helper
is never used.

The fix is unsafe if:

- the script runs without an error today, and a value to send may not pickle;
- it runs without an error and only a seed is missing, since with the parent's seed all children draw the same numbers;
- it asks for spawn, and its only problem is a global that is also an argument;
- the children depend on [state that only a forked child inherits](../limits.md#fork-only-state).

An open file, a connection, a generator, a thread lock or a pointer reaches only a forked child. Where no fork is
possible, and the worker cannot [make its own](unpicklable-worker.md#handles), the finding names the variable and the
reason.

## Left alone

- Forked children, and notebooks, which `worker-in-main` covers.
- A variable that the children set before they read it, as in a pool's initializer, or look for in `globals()`.
- Guarded changes after the launch, and changes to a key or an attribute that no child reads.
- Items that are set on an object of an unknown library, which may be a client of a server. The launch is not judged.
- A method that only the parent calls, such as a dataset's `__init__`.
- Two cases in a script that asks for spawn, and so has always run that way: the children have no seed at all; or a
  global is also an argument, and they do not write through one name and read through the other. The launch is then not
  judged, and a fix for another finding covers these too.
- Uncertain cases, such as a call that may change a global. The launch is then not judged, and a fix for another finding
  sends that global too.
"""  # noqa: E501

from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.gap_words import children_of, is_about_state, lost_state
from spawnfix.cures.script_findings import gaps_for
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.submodules import unloaded_submodules
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.nodes import where
from spawnfix.syntax.scopes import submodule_loaded

_NAME = "parent-only-global"


def check(program: Program) -> Iterator[Problem]:
    for gap, launches in gaps_for(program, _NAME):
        # Most scripts have no gap, and need none of this code.
        from spawnfix.cures.script_gaps import remedy_for

        remedy = remedy_for(program, gap, _advice(gap))
        yield Problem(gap.node, f"{_failure(gap)} {remedy.sentence}", remedy.fix, launches)
    for launch in program.importing_launches():
        yield from _missing_submodules(launch)


def _missing_submodules(launch: Launch) -> Iterator[Problem]:
    for name, binding, use in unloaded_submodules(launch):
        from spawnfix.cures.remedy import Fix
        from spawnfix.editing.imports import add_import

        failure = f"The children do not run this import of `{name}`, and fail at {where(use)} with `AttributeError`."
        fix = Fix("Import it at the top", partial(add_import, f"import {name}", use))
        yield Problem(binding.node, f"{failure} The fix imports it at the top.", fix, (launch,))


def _failure(gap: Gap) -> str:
    if is_about_state(gap):
        return lost_state(gap)
    children = children_of(gap)
    place = f" at {where(gap.read)}" if gap.read else ""
    match gap.lack:
        case Lack.UNSHARED if gap.launch.method == "forkserver":
            return (
                f"`{gap.name}` is made anew for {children}, so the parent does not share what they use{place}. "
                "Up to Python 3.14.0, nor do they share it with each other."
            )
        case Lack.UNSHARED:
            return f"`{gap.name}` is made anew by each of {children}, so what they use{place} is not shared."
        case Lack.RECOMPUTED:
            return f"`{gap.name}` is computed anew by each of {children}, so they silently read another value{place}."
        case Lack.DOUBLED:
            return f"`{gap.name}` is both a global and an argument: {children} get two objects where there was one."
        case Lack.ARGUMENT:
            return f"`{gap.name}` does not reach {children} as it would under fork."
        case Lack.MOCK:
            return f"Only the test's own process patches `{gap.name}`: {children} silently use the real one."
        case Lack.MISSING:
            error = f"NameError: name '{gap.name}' is not defined"
            return f"Only the parent binds `{gap.name}`: {children} fail{place} with `{error}`."
        case Lack.REDEFINED:
            return f"This changes `{gap.name}` after the launch, but {children} run it before they read it{place}."
        case Lack.STALE if submodule := submodule_loaded(gap.node):
            return f"Only the parent imports `{submodule}`: {children} get `AttributeError` where they use it."
    return f"Only the parent changes `{gap.name}`: {children} silently read its old value{place}."


def _advice(gap: Gap) -> str:
    if gap.lack is Lack.REDEFINED:
        return "Use another name from here on, or put this under the guard."
    if gap.lack is Lack.MOCK:
        return "Patch it in the worker, or have this test fork."
    return "Set it up in each child, at the top of the worker or in a pool's initializer."


RULE = Rule(_NAME, __doc__, check, symptoms=("spawn_main…NameError: name", "NameError: name '…' is not defined"))
