"""A lambda, a nested function or a local class is sent to a child process, and pickle cannot name it.

## What fails

pickle sends a function or a class as its module and name, so it must be a global under that name. Otherwise the parent
raises `Can't pickle <function <lambda>>` or `Can't pickle local object 'main.<locals>.worker'`. This holds for the
worker, an initializer, a `collate_fn`, and anything inside the arguments, a dataset or a transform.

Under spawn and forkserver everything is pickled. The tasks of a pool or an executor are pickled under fork too, and so
are the function and the `args` of `xmp.spawn` and `torch_xla.launch`.

A task's result is pickled as well. No task can take along its own pool, as `self.pool.map(self.work, ...)` does, or a
queue or lock of multiprocessing; taking that from a Manager is an unsafe fix.

## The fix

The code becomes a top-level definition, and `functools.partial` brings what it took from the function around it:

```python
def scale_all(values, factor):
    with Pool(2) as pool:
        return pool.map(lambda x: x * factor, values)
```

```python
def scale_all_worker(x, factor):
    return x * factor

def scale_all(values, factor):
    with Pool(2) as pool:
        return pool.map(partial(scale_all_worker, factor=factor), values)
```

| Case | What the fix does |
|---|---|
| It calls other nested functions, or itself | Lifts them together, and passes their variables along. |
| A default is computed, as in `lambda x, k=k: ...` | Computes it in the same place, as a keyword of the partial. |
| It reads a global that is set after the pool is made, or under a script's guard | Passes that too. |
| A local class reads a variable of its function | Passes it to the constructor, which keeps it as an attribute. |
| A worker changes a captured model or tensor | Copies it first: torch would share its memory between the children. |
| The worker's decorator lacks `functools.wraps` | Adds it. |
| An XLA launch forks, or a forked pool needs a lock or a file | Declares it `global`, which keeps its closure. |
| XLA's `args` hold an `MpModelWrapper`, `MpSerialExecutor` or queue | Launches a function that inherits them. |

In a notebook, `worker-in-main` then moves the lifted code into a module where the children need one.

The fix is unsafe where functions made in a loop start after it: they would all see the loop's last value, and the fix
gives each its own. It is also unsafe where a captured variable is only assigned on some paths.

There is no fix, and the finding says why, when the code captures an open file, a lock, a generator or the like, when a
captured variable is assigned again before the child starts, when it shares a `nonlocal` with other calls, or when its
decorator or class body needs a local value.

## Left alone

- `Process`, `DataLoader` and `notebook_launcher` under fork, and pool initializers there: nothing is pickled.
- Callbacks, which run in the parent, and lambdas that only build the data, such as a sort key.
- Threads, joblib, loky, `multiprocess`, and objects that define their own pickling.

The XLA cases were run with torch_xla on the CPU, never on a TPU. For macOS and Windows, spawn on Linux stood in.
"""

import ast
from collections.abc import Iterator

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.codemods.unpicklable_worker import under_fork
from spawnfix.codemods.unpicklable_worker.blockers import blocker_of
from spawnfix.codemods.unpicklable_worker.lifting import lift_all
from spawnfix.codemods.unpicklable_worker.naming import global_name
from spawnfix.codemods.unpicklable_worker.plan import Plan, plan_for
from spawnfix.codemods.unpicklable_worker.tasks import stuck_in_queue
from spawnfix.cures.remedy import Fix
from spawnfix.editing.definitions import add_wraps
from spawnfix.old import launches, program_of
from spawnfix.processes.launches import Run
from spawnfix.processes.pickling import bare_wrappers, local_code, sent_back, sent_by
from spawnfix.program import Program
from spawnfix.syntax.closures import binding_of
from spawnfix.syntax.nodes import Code, Function, function_of, inside, where


def check(program: Program) -> Iterator[Problem]:
    sent: dict[Code, list[Run]] = {}
    wrapped: dict[Function | ast.Lambda, Problem] = {}
    stuck: dict[ast.AST, Problem] = {}
    taken: set[str] = set()
    for launch in launches(program):
        for run in (run for send in launch.sends if send.is_pickled for run in send.runs):
            items = sent_by(run)
            for item, problem in stuck_in_queue(run, items):
                stuck.setdefault(item, problem)
            for code in dict.fromkeys([*local_code(items), *local_code(sent_back(run))]):
                sent.setdefault(code, []).append(run)
            for function in (item for item in (*run.workers, *items) if isinstance(item, Function)):
                for wrapper, name in bare_wrappers(function, run.at).items():
                    wrapped.setdefault(wrapper, _lacks_wraps(function, wrapper, name, run))
        if launch.launcher.family == "xla":
            yield from under_fork.wrappers_in_args(launch, taken)
    yield from wrapped.values()
    yield from stuck.values()
    yield from _local_code_problems(sent, taken)


def _local_code_problems(sent: dict[Code, list[Run]], taken: set[str]) -> Iterator[Problem]:
    fixes: dict[Code, Fix] = {}
    queue = list(sent)
    for code in queue:
        runs = sent[code]
        plan = plan_for(code, runs)
        blocker = blocker_of(plan)
        is_xla = all(run.send.launch.launcher.family == "xla" for run in runs)
        if (blocker or (is_xla and under_fork.needs_closure(code))) and under_fork.can_be_global(code, runs):
            name, fix = under_fork.make_global(code, taken)
            yield _problem(code, runs[0], f"The fix makes it the global `{name}`, which a forked child can find.", fix)
        elif blocker and not blocker.is_doubt:
            yield _problem(code, runs[0], blocker.sentence, None)
        else:
            fix = _lifting(plan, fixes, taken, safe=blocker is None)
            yield _problem(code, runs[0], blocker.sentence if blocker else _what_happens(plan), fix)
            cargo = (item for lift in plan.lifts.values() for _, item, _ in plan.travelling(lift))
            for captured in local_code(list(cargo)):
                if captured not in sent and captured not in plan.lifts:
                    sent[captured] = runs
                    queue.append(captured)


def _lifting(plan: Plan, fixes: dict[Code, Fix], taken: set[str], *, safe: bool) -> Fix:
    """Code that shares a definition with an earlier lift waits for that one, and has its turn in the next pass."""
    for code, lift in plan.lifts.items():
        keeps = lift.stays or lift.references is not None
        binding = binding_of(code)
        if code in fixes:
            lift.name = binding.name if binding else ""
        else:
            lift.name = binding.name if binding and lift.stays else global_name(code, taken, may_keep=keeps)
    for other, earlier in fixes.items():
        if earlier.safe >= safe and any(inside(code, other) or inside(other, code) for code in plan.lifts):
            return Fix(earlier.title, earlier.steps, safe)
    lifts = list(plan.lifts.values())
    fix = Fix(f"Define `{lifts[0].name}` at the top level", lambda: lift_all(lifts, plan.anchor), safe)
    fixes.update(dict.fromkeys(plan.lifts, fix))
    return fix


def _what_happens(plan: Plan) -> str:
    lift = next(iter(plan.lifts.values()))
    passed = ", ".join(f"`{name}`" for name in lift.keywords)
    how = "to its constructor" if isinstance(lift.code, ast.ClassDef) else "with `partial`"
    return f"The fix defines it at the top level{f' and passes {passed} {how}' if passed else ''}."


def _problem(code: Code, run: Run, outcome: str, fix: Fix | None) -> Problem:
    call = run.send.call
    is_here = program_of(code) is program_of(call)
    if isinstance(code, ast.Lambda):
        what = "this lambda" if is_here else f"the lambda at {where(code, call)}"
    else:
        kind = "local class" if isinstance(code, ast.ClassDef) else "nested function"
        what = f"the {kind} `{code.name}`" + ("" if is_here else f" ({where(code, call)})")
    is_global = isinstance(code, ast.Lambda) and function_of(code) is None
    error = "Can't pickle <function <lambda>>" if is_global else "Can't pickle local object"
    return Problem(
        code if is_here else call, f"{_pickler(run, code)} {what}, which fails with `{error}`. {outcome}", fix
    )


def _pickler(run: Run, code: ast.AST) -> str:
    """The start of a sentence that says who pickles, where, and why if the code does not show it."""
    launch, call = run.send.launch, run.send.call
    is_near = program_of(code) is not program_of(call) or inside(code, call)
    who = f"`{launch.launcher.label}`" + ("" if is_near else f" ({where(call)})")
    always = call is not launch.call or launch.launcher.pickles_under_fork
    if launch.start_method.is_default and not always:
        return f"On {program_of(call).target.name}, {who} pickles"
    return f"{who} pickles"


def _lacks_wraps(function: Function, wrapper: Function | ast.Lambda, wrapped: str, run: Run) -> Problem:
    call = run.send.call
    return Problem(
        function if program_of(function) is program_of(call) else call,
        f"{_pickler(run, function)} `{function.name}`, which a decorator has replaced with a nested function "
        f"({where(wrapper, call)}): `Can't pickle local object`. The fix adds `functools.wraps` there.",
        Fix("Add functools.wraps", lambda: add_wraps(wrapper, wrapped)),
    )


RULE = Rule(
    "unpicklable-worker",
    __doc__,
    check,
    symptoms=(
        "Can't pickle <function <lambda>",
        "Can't pickle local object",
        "Can't get local object",
        "attribute lookup <lambda> on",
        "objects should only be shared between processes through inheritance",
        "pool objects cannot be passed between processes",
    ),
)
