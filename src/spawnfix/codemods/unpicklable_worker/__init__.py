"""A child process is sent what pickle refuses: a lambda, a nested function, a local class, a file or a lock.

## What fails

pickle sends a function or a class as its module and name, so it must be a global under that name. Otherwise the parent
raises `Can't pickle <function <lambda>>` or `Can't pickle local object 'main.<locals>.worker'`. This holds for the
worker, an initializer, a `collate_fn`, what is registered with a manager, and anything inside the arguments, a dataset
or a transform.

Under spawn and forkserver everything is pickled. The tasks of a pool or an executor are pickled under fork too, and so
are the function and the `args` of `xmp.spawn` and `torch_xla.launch`.

A task's result is pickled as well. A task cannot include its own pool, which `self.pool.map(self.work, ...)` does
through `self`, nor a multiprocessing queue or lock.

Nor can pickle send a *handle*: an open file, a connection, a thread lock, a stream, a generator, a server, a mock, or a
running `TestCase`, as in `Process(target=self.serve)` in a test. That fails with `cannot pickle`. A file descriptor's
number does arrive, but only a forked child has that file open.

## The fix

### Code

A lambda that only calls a function needs no new definition:

| Before | After |
|---|---|
| `lambda x: f(x)`, `lambda x: model.predict(x)` | `f`, `model.predict` |
| `lambda x: f(k, x)` | `partial(f, k)` |
| `lambda x: f(x, k)` | `partial(f, factor=k)`, where `f` is your own and calls that parameter `factor` |
| `Process(target=lambda: f(a, b))` | `Process(target=f, args=(a, b))`, and likewise for `submit` and `mp.spawn` |
| `defaultdict(lambda: 0)` | `defaultdict(int)` |

Unlike the lambda, these look their values up once, in the parent. So they are used only if the values are literals, or
variables and attributes that are not reassigned, and pickle can find the function by name. A global goes into a
`partial` only if a copy of it behaves the same: it holds no tensor, the children do not read it elsewhere, and a pool's
tasks do not change it.

Other code becomes a top-level definition. The variables that it captured are passed through the launch's `args`, or
else through `functools.partial`:

```python
def scale_all(values, factor):
    with Pool(2) as pool:
        return pool.map(lambda x: x * factor, values)
```

```python
def multiply_by_factor(x, factor):
    return x * factor

def scale_all(values, factor):
    with Pool(2) as pool:
        return pool.map(partial(multiply_by_factor, factor=factor), values)
```

| Case | What the fix does |
|---|---|
| It calls other nested functions, or itself | Moves them together, and passes their variables along. |
| A default is computed, as in `lambda x, k=k: ...` | Computes it in the same place, as a keyword of the partial. |
| It reads a global that is set after the pool is made, or under a script's guard | Passes that too. |
| A local class reads a variable of its function | Passes it to the constructor, which keeps it as an attribute. |
| A worker changes a captured model or tensor | Copies it first: torch would share its memory between the children. |
| A function makes a `namedtuple` or an `Enum` from constants | Makes it at the top level. |
| The worker's decorator lacks `functools.wraps` | Adds it. |
| It takes `**kwargs`, which could clash with a captured variable's name | Passes the variable by position. |
| The launch forks, and the function needs a lock or a file, or is a nested `def` for XLA | Leaves it in place and declares it `global`, so that pickle finds it. |
| XLA's `args` hold an `MpModelWrapper`, `MpSerialExecutor` or queue | Launches a function that gets them through the fork, not through `args`. |

In a package the new name starts with an underscore, and among tests it never starts with `test`.
In a notebook, `worker-in-main` then moves the new definition into a module where the children need one.

The fix is unsafe where closures made in a loop start after it: today they all see the loop's last value, and after the
fix each has its own. It is also unsafe where a captured variable is only assigned on some paths. Where the children
depend on [state that only a forked child inherits](../limits.md#fork-only-state), the launch
forks if it can, and otherwise the fix is unsafe.

Code cannot move to the top level if:

- it captures an open file, a lock, a generator or the like;
- a captured variable is reassigned before the child starts, or is a `nonlocal` shared with other calls;
- its decorator or class body needs a local value;
- the program would notice the change, by `is`, `inspect.signature` or `vars`.

If such code is pickled only because the children are spawned, the fix makes the launch fork where it can, and otherwise
has [the helper](../helper.md) send the code with cloudpickle. `--strategy fork` and `by-value` pick those directly. A
pool's task is pickled under every start method, so there it has no fix, and the finding says why. Nor is there one for
a private `__method`, or for a function that a decorator both registers and replaces.

### Handles

The first row that applies is used:

| The handle | What the fix does |
|---|---|
| is on `self`, and is sent only because the worker is a method that never uses `self` | Makes the method a `@staticmethod`. |
| is a thread's lock, event or queue that the processes are to share | Uses multiprocessing's instead. For a pool's task, or a queue that is tested with `empty()` or read only after a join, it uses a Manager's. |
| is multiprocessing's lock or queue, in a pool's task | Uses a Manager's. A `Value` or an `Array` has no fix. |
| is pickled only because of the platform's default start method | Forks the launch, where it can. |
| is a running `TestCase` | Adds a `__getstate__` that sends only what the children read. |
| is in an attribute | Leaves it out in `__getstate__`. If the children use it, `__setstate__` makes it again. |
| is an argument of the worker | Makes it in the worker, which is sent the path if it needs that. |
| is a global that the children lack, and that one of their functions reads | Makes it in that function. |

A file that the children write is opened again for appending. If the path could change later, the object stores it.

| The fix is | If |
|---|---|
| unsafe | The file would be read from its start again, because the parent or an earlier call has read from it. |
| unsafe | The parent has configured the handle in a way that the child would not repeat, has left a write unflushed or uncommitted, or has changed the working directory. |
| unsafe | The children write to a database and do not commit, or a task changes its copy of an object that the parent then reads. |
| unsafe | A Manager would be made in a loop, or the code uses a method that a Manager's queue lacks. |
| not offered | The database is in memory, or takes one process at a time, as DuckDB does. |
| not offered | The file is opened with `+`, is compressed and written, or has mode `"w"` and the parent writes to it too. |
| not offered | The code uses something that only a thread's lock or queue has, such as `locked()`. |
| not offered | It is a file descriptor, an `argparse.FileType` value, `sys.stdin`, loguru's logger, a generator that has begun, or an item of an argument. |
| not offered | The class has `__slots__`, an unknown library's base or a `__getstate__` that cannot be extended, or its object goes to `copy.copy`. |

## Left alone

- `Process`, `DataLoader` and `notebook_launcher` under fork, and pool initializers there: nothing is pickled.
- Callbacks, which run in the parent, and lambdas that only build the data, such as a sort key.
- A batch that came out of a loader, whatever the loader's transforms are.
- A launch that a test expects to fail, as under `pytest.raises`.
- Threads, joblib, loky, `multiprocess`, and objects that define their own pickling. A `__getstate__` that only drops
  some attributes is followed, so a handle that it forgets is found.
"""  # noqa: E501

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.codemods.unpicklable_worker.blockers import blocker_of
from spawnfix.codemods.unpicklable_worker.exactness import doubt_about_sending, risk_of_lifting
from spawnfix.codemods.unpicklable_worker.handles import handle_problems
from spawnfix.codemods.unpicklable_worker.in_place import as_asked, fork_for_doubt, instead_of_lift, past_the_budget
from spawnfix.codemods.unpicklable_worker.launch_arguments import launch_for_captures
from spawnfix.codemods.unpicklable_worker.lifting import lift_all
from spawnfix.codemods.unpicklable_worker.made_classes import made_classes_sent
from spawnfix.codemods.unpicklable_worker.naming import global_name
from spawnfix.codemods.unpicklable_worker.plan import Plan, plan_for
from spawnfix.codemods.unpicklable_worker.shortcuts import shortcut
from spawnfix.codemods.unpicklable_worker.tasks import stuck_in_tasks
from spawnfix.codemods.unpicklable_worker.under_fork import can_be_global, make_global, prefers_global
from spawnfix.codemods.unpicklable_worker.xla_arguments import stuck_in_arguments
from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.editing.definitions import add_wraps
from spawnfix.libraries.launchers import Pickler
from spawnfix.processes.inheriting import goes_by_value
from spawnfix.processes.launches import Run
from spawnfix.processes.pickling import bare_wrappers, local_code, originals_sent, private_methods, sent_back
from spawnfix.program import Program
from spawnfix.project.entry import OutOfStepsError
from spawnfix.syntax.closures import binding_of
from spawnfix.syntax.functions import Routine
from spawnfix.syntax.nodes import Code, Function, function_of, inside, reading_order, where


def check(program: Program) -> Iterator[Problem]:
    runs: list[Run] = []
    taken: set[str] = set()
    stuck = []
    for launch in program.launches():
        if launch.launcher.pickler is not Pickler.PICKLE:
            continue
        runs += [run for run in launch.runs if run.send.is_pickled and not run.send.expects_error]
        if program.project.sees_neighbours and (problem := stuck_in_arguments(program, launch, taken)):
            stuck.append(launch)
            yield problem
    if not program.project.sees_neighbours:
        for code, own in _local_code_sent(program, runs).items():
            yield _problem(program, code, own, _local_code_fault(code), past_the_budget(program, own))
        return
    yield from _decorators_without_wraps(program, runs)
    yield from _not_under_their_names(program, runs)
    yield from stuck_in_tasks(program, runs)
    yield from handle_problems(program, [run for run in runs if run.launch not in stuck])
    yield from made_classes_sent(program, runs)
    yield from _local_code_problems(program, runs, taken)


def _decorators_without_wraps(program: Program, runs: list[Run]) -> Iterator[Problem]:
    first_uses: dict[Routine, tuple[Function, str]] = {}
    senders: dict[Routine, list[Run]] = {}
    for run in runs:
        originals = originals_sent(run)
        for function in (*run.workers, *sorted(run.sent.certain, key=reading_order)):
            if not isinstance(function, Function) or function in originals:
                continue
            for wrapper, wrapped in bare_wrappers(program, function, run.at).items():
                first_uses.setdefault(wrapper, (function, wrapped))
                senders.setdefault(wrapper, []).append(run)
    for wrapper, (function, wrapped) in first_uses.items():
        place = where(wrapper)
        fault = f"`{function.name}`, which a decorator has replaced with a nested function ({place}): "
        fix = Fix("Add functools.wraps", partial(add_wraps, wrapper, wrapped))
        remedy = Remedy("The fix adds `functools.wraps` there.", fix)
        yield _problem(program, function, senders[wrapper], f"{fault}`Can't pickle local object`.", remedy)


def _not_under_their_names(program: Program, runs: list[Run]) -> Iterator[Problem]:
    """Yields the functions under whose names pickle finds something else, or nothing."""
    originals: dict[Function, list[Run]] = {}
    private: dict[Function, list[Run]] = {}
    for run in runs:
        for function in originals_sent(run):
            originals.setdefault(function, []).append(run)
        for method in private_methods(run.sent.certain):
            private.setdefault(method, []).append(run)
    for function, own in originals.items():
        fault = f"`{function.name}` as its decorator got it, but that name now stands for a wrapper: "
        remedy = Remedy("Send the wrapper, with `functools.wraps`, or keep the function under a name of its own.")
        yield _problem(program, function, own, f"{fault}`it's not the same object`.", remedy)
    for method, own in private.items():
        fault = f"the private method `{method.name}`, which its class keeps under another name: `AttributeError`."
        yield _problem(program, method, own, fault, Remedy("Give its name one leading underscore."))


def _local_code_sent(program: Program, runs: list[Run]) -> dict[Code, list[Run]]:
    senders: dict[Code, list[Run]] = {}
    for run in runs:
        sent = [] if goes_by_value(run) else local_code(program, run.sent.certain)
        for code in dict.fromkeys([*sent, *local_code(program, sent_back(run))]):
            if run.launch.is_own or not program.expects_error(code):
                senders.setdefault(code, []).append(run)
    return senders


def _local_code_problems(program: Program, runs: list[Run], taken: set[str]) -> Iterator[Problem]:
    senders = _local_code_sent(program, runs)
    fixes: dict[Code, Fix] = {}
    pending = list(senders)
    for code in pending:
        own = senders[code]
        try:
            remedy, captured = _remedy_for(program, code, own, fixes, taken)
        except OutOfStepsError:
            program.grant_reserve()
            remedy, captured = past_the_budget(program, own), []
        for inner in captured:
            if inner not in senders:
                senders[inner] = own
                pending.append(inner)
        yield _problem(program, code, own, _local_code_fault(code), remedy)


def _remedy_for(
    program: Program, code: Code, own: list[Run], fixes: dict[Code, Fix], taken: set[str]
) -> tuple[Remedy, list[Code]]:
    """Returns the cure for some local code, and the other local code that is pickled once that is made."""
    plan = plan_for(program, code, own)
    short, blocker = shortcut(plan), blocker_of(plan)
    keeps_closure = bool(blocker or prefers_global(code, own)) and can_be_global(program, code, own)
    in_place = as_asked(program, code, own)
    if blocker and not (in_place or keeps_closure or (short and short.fix and short.fix.safe)):
        in_place = None if blocker.is_doubt else instead_of_lift(program, code, own, blocker)
    doubt = doubt_about_sending(program, code, own)
    if not in_place and (risk := risk_of_lifting(plan)):
        in_place = fork_for_doubt(program, own, risk)
    if doubt and not in_place:
        in_place = fork_for_doubt(program, own, doubt)
    if in_place:
        remedy = in_place
    elif short and short.fix and (short.fix.safe or not keeps_closure):
        short = short.doubted(doubt.clause if doubt else None)
        remedy = replace(short, fix=short.fix and _in_turn(short.fix, [code], fixes))
    elif keeps_closure:
        remedy = make_global(program, code, taken)
    elif blocker and not blocker.is_doubt:
        remedy = Remedy(blocker.sentence)
    else:
        sentence = blocker.sentence if blocker else _what_lifting_does(plan)
        if doubt and not blocker:
            sentence += f" It is unsafe, because {doubt.clause}."
        remedy = Remedy(sentence, _lifting(plan, fixes, taken, safe=not (blocker or doubt)))
        return remedy, _captured_code(plan)
    return remedy, []


def _captured_code(plan: Plan) -> list[Code]:
    """Returns the local code that the captures hold, which will be pickled once they are arguments."""
    items = []
    for lift in plan.lifts.values():
        items += [pickled.item for pickled in plan.pickled_with(lift)]
    return [code for code in local_code(plan.program, items) if code not in plan.lifts]


def _lifting(plan: Plan, fixes: dict[Code, Fix], taken: set[str], *, safe: bool) -> Fix:
    """Names the definitions that the plan lifts, and returns its fix."""
    names = {}
    for code, lift in plan.lifts.items():
        binding = binding_of(code)
        if binding and (lift.stays or code in fixes):
            names[code] = binding.name
        else:
            names[code] = global_name(plan.program, code, taken, may_keep=lift.references is not None)
    fix = Fix(f"Define `{names[plan.root.code]}` at the top level", partial(lift_all, plan, names), safe)
    return _in_turn(fix, list(plan.lifts), fixes)


def _in_turn(fix: Fix, changed: list[Code], fixes: dict[Code, Fix]) -> Fix:
    """Notes the fix in `fixes` for the code that it changes, unless an earlier fix changes the same lines."""
    for other, earlier in fixes.items():
        overlaps = any(inside(code, other) or inside(other, code) for code in changed)
        if overlaps and (earlier.safe or not fix.safe):
            # This code waits for the earlier fix, and has its turn in the next pass.
            return Fix(earlier.title, earlier.steps, fix.safe)
    fixes.update(dict.fromkeys(changed, fix))
    return fix


def _what_lifting_does(plan: Plan) -> str:
    lift = plan.root
    if not lift.keywords:
        return "The fix defines it at the top level."
    passed = ", ".join(f"`{name}`" for name in lift.keywords)
    if isinstance(lift.code, ast.ClassDef):
        how = "to its constructor"
    elif any(launch_for_captures(plan, lift, site) for site in lift.sites):
        how = "among its arguments"
    else:
        how = "with `partial`"
    return f"The fix defines it at the top level and passes {passed} {how}."


def _local_code_fault(code: Code) -> str:
    error = "Can't pickle local object"
    if isinstance(code, ast.Lambda):
        what = "this lambda"
        if function_of(code) is None:
            error = "Can't pickle <function <lambda>>"
    else:
        kind = "local class" if isinstance(code, ast.ClassDef) else "nested function"
        what = f"the {kind} `{code.name}`"
    return f"{what}, which fails with `{error}`."


def _problem(program: Program, code: Code, runs: list[Run], fault: str, remedy: Remedy) -> Problem:
    """Reports at the code. `fault` follows "`Pool` pickles"."""
    send, launch = runs[0].send, runs[0].launch
    who = f"`{launch.launcher.label}`"
    if not inside(code, send.call):
        who += f" ({where(send.call)})"
    if launch.start_method.is_default and not send.is_queued:
        who = f"On {program.target.name}, {who}"
    launches = tuple(dict.fromkeys(run.launch for run in runs))
    return Problem(code, f"{who} pickles {fault} {remedy.sentence}", remedy.fix, launches)


RULE = Rule(
    "unpicklable-worker",
    __doc__,
    check,
    symptoms=(
        "Can't pickle <function <lambda>",
        "Can't pickle local object",
        "Can't get local object",
        "attribute lookup <lambda> on",
        "cannot pickle '…' object",
        "objects should only be shared between processes through inheritance",
        "can't pickle … objects",
        "objects cannot be pickled",
        "Cannot serialize '…' object",
        "pool objects cannot be passed between processes",
    ),
    revives_launches=True,
)
