"""The arguments of `Process`, `mp.spawn` or a pool do not fit the worker function, or `start_method` is ignored.

## What fails

| Written | What happens |
|---|---|
| `args=(config)` | That is no tuple, so the value is unpacked: `argument after * must be an iterable`. |
| `target=train(data)` | `train` runs in the parent. The child gets its result, and fails or does nothing. |
| `Process(train)` | The first parameter is `group`: `group argument must be None for now`. |
| `mp.spawn(train)` with `def train():` | The rank comes first: `takes 0 positional arguments but 1 was given`. |
| `pool.map(add, pairs)` | Each pair arrives as one value: `missing 1 required positional argument`. |
| `mp.spawn(..., start_method="fork")` | torch warns, and spawns anyway. |

## The fix

```python
def train(config): ...

mp.spawn(train, args=(config), nprocs=2)
```

```python
def train(rank, config): ...

mp.spawn(train, args=(config,), nprocs=2)
```

A worker that was called is passed by name, with its arguments beside it. `map` over pairs becomes `starmap`, or
`map(add, *zip(*pairs))` on an executor, and a tuple given to `submit` is unpacked.

In a notebook on Linux, `mp.spawn(..., start_method="fork")` becomes `start_processes`, which does fork, and the worker
is limited to one thread so that it does not hang in OpenMP. That is not done where the parent has started CUDA or
autograd and the worker needs it, nor in a script, which already works by spawning: there the argument is dropped.

The fix is unsafe where the value in `args=(value)` could be a tuple of one, and where `args` seems to repeat the rank.
Any other wrong number of arguments is only reported, and so is a missing rank if other code calls the worker too.

## Left alone

- `args=values` where that may be a sequence, as a function's own `*args` is.
- `*` and `**` in the launch, and factories that return a worker.
- A launch that a test expects to fail, as under `pytest.raises`.
- Workers that are decorated, come from a library, or can be one of several functions.
"""

from collections.abc import Iterator

from spawnfix.codemods.launch_arguments.arity import calling_problem
from spawnfix.codemods.launch_arguments.start_method import ignored_start_method
from spawnfix.codemods.rule import Problem, Rule
from spawnfix.program import Program


def check(program: Program) -> Iterator[Problem]:
    for launch in program.launch_calls():
        row = launch.launcher
        if not (row.functions or row.tasks) or row.loads_data or launch.subclass or launch.is_indirect:
            continue
        for send in launch.sends:
            problem = calling_problem(program, send) if send.handover.calls_plainly else None
            if problem and not send.expects_error:
                yield problem
        if problem := ignored_start_method(program, launch):
            yield problem


RULE = Rule(
    "launch-arguments",
    __doc__,
    check,
    symptoms=(
        "argument after * must be an iterable",
        "positional argument…but…given",
        "required positional argument",
        "group argument must be None",
        "only supports start_method=spawn",
    ),
)
