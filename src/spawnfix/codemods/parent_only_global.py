"""A script's worker reads a global that only the parent process binds or changes.

## What fails

A spawned child imports the script again and skips `if __name__ == "__main__":`. Whatever is done there, or in a
`main()` through `global`, has not happened in the child:

| The parent alone | The child |
|---|---|
| binds a variable, imports a module or defines a helper | fails with `NameError: name 'args' is not defined` |
| rebinds a variable, or changes an item, an attribute or a class attribute | silently uses the old value |
| fills a cache on first use, from an argument that the children give another value | silently fills it anew |
| calls a neighbouring module's function that rebinds a global there | silently uses the old value |

A queue, lock or `Value` made at the top level is reported too: each child makes its own, so nothing is shared. So is a
change below the guard, which a child makes as it imports the script, before the work of an earlier launch.

Children are spawned by `mp.spawn`, by a spawn or forkserver context, and by default on macOS, on Windows and on Linux
from Python 3.14. The tests run spawn and forkserver on Linux; macOS and Windows were not run.

## The fix

The children get what a forked child would have. Imports, definitions and cheap, pure statements move above the guard:

```diff
 settings = {"scale": 1}
+settings["scale"] = 10

 if __name__ == "__main__":
-    settings["scale"] = 10
     mp.spawn(worker, nprocs=2)
```

Anything else is computed once, in the parent, and handed over: as an argument of the worker, or through a pool's
initializer. So is a change that another script in the folder would see, because it imports this one.

```diff
-def worker(rank):
+def worker(rank, args):
     print(args.epochs)

 if __name__ == "__main__":
     args = parser.parse_args()
-    mp.spawn(worker, nprocs=2)
+    mp.spawn(worker, nprocs=2, args=(args,))
```

Where neither fits, the script gets a small class, `Inherited`, and one line that names the variables. It serves
DataLoader workers, grandchildren, workers whose signature cannot change, and values that may hold tensors, which torch
would share between the ranks if they were arguments. It relies on the private `_config` of a process.

The fix is unsafe if the script runs as it is, and a value to hand over is not known to be one that pickle takes.

There is no fix for an open file, a connection, a generator, a thread lock or a lambda that cannot move, nor for a class
or module attribute that has to reach a DataLoader, nor for a class under the guard whose body asks chance or the clock.
The finding names the variable and the reason.

## Left alone

- Forked children, and notebooks, which `worker-in-main` covers.
- A variable that the children set before they read it, as in a pool's initializer, or ask `globals()` about.
- Guarded changes after the launch, and changes to a key or an attribute that no child reads.
- Items that are set on an object of an unknown library, which may be a client of a server. The launch is not judged.
- A method that only the parent calls, such as a dataset's `__init__`.
- A library's own state, such as logging or seeds.
- What may differ, but is not sure to. The launch is then not judged: a call that may change a global, a write through
  `globals()`, a closure's state, an `object()` that is sent, and top-level code that each child repeats, if it writes
  files or computes what they read from chance or the clock.
"""

from collections.abc import Iterator

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.gap_words import children_of, is_about_state, lost_state
from spawnfix.cures.script_gaps import gaps_for, remedy_for
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.program import Program
from spawnfix.syntax.nodes import where

_NAME = "parent-only-global"


def check(program: Program) -> Iterator[Problem]:
    for gap, launches in gaps_for(program, _NAME):
        remedy = remedy_for(program, gap, _advice(gap))
        yield Problem(gap.node, f"{_failure(gap)} {remedy.sentence}", remedy.fix, launches)


def _failure(gap: Gap) -> str:
    if is_about_state(gap):
        return lost_state(gap)
    children = children_of(gap)
    place = f" at {where(gap.read)}" if gap.read else ""
    match gap.lack:
        case Lack.UNSHARED:
            return f"`{gap.name}` is made anew by each of {children}, so what they use{place} is not shared."
        case Lack.RECOMPUTED:
            return f"`{gap.name}` is computed anew by each of {children}, so they silently read another value{place}."
        case Lack.DOUBLED:
            return f"`{gap.name}` is both a global and an argument: {children} get two objects where there was one."
        case Lack.ARGUMENT:
            return f"`{gap.name}` holds {gap.what}."
        case Lack.MISSING:
            error = f"NameError: name '{gap.name}' is not defined"
            return f"Only the parent binds `{gap.name}`: {children} fail{place} with `{error}`."
        case Lack.REDEFINED:
            return f"This changes `{gap.name}` after the launch, but {children} run it before they read it{place}."
    return f"Only the parent changes `{gap.name}`: {children} silently read its old value{place}."


def _advice(gap: Gap) -> str:
    if gap.lack is Lack.REDEFINED:
        return "Use another name from here on, or put this under the guard."
    return "Set it up in each child, at the top of the worker or in a pool's initializer."


RULE = Rule(_NAME, __doc__, check, symptoms=("spawn_main…NameError: name", "NameError: name '…' is not defined"))
