"""The parent initializes CUDA, XLA or a library's threads, and its children then cannot use them.

## What fails

| In the parent | Then |
|---|---|
| `xm.xla_device()`, `xr.world_size()`, `xm.master_print()`, `xm.save()`, `with torch_xla.step():`, a tensor on `"xla"`, an earlier `xmp.spawn(nprocs=1)` and the like | An XLA launch raises `Runtime is already initialized`, whether it forks or spawns. |
| `torch.cuda.is_available()`, `get_device_name()`, `.cuda()`, `.to("cuda")`, `.to(0)`, `GradScaler()`, `device_map="auto"`, importing bitsandbytes or unsloth, and the like | A forked child that uses CUDA, or a value that is on the GPU, raises `Cannot re-initialize CUDA in forked subprocess`. After bitsandbytes, `notebook_launcher` raises `Could not start distributed process`. |
| Importing fastai | The same, in some installations. It is reported only before `notebook_launcher`, and has no fix. |
| `backward()` or `autograd.grad()`, where torch sees a GPU | `backward()` in a forked child raises `Unable to handle autograd's threading`. |
| `Accelerator()` | `notebook_launcher` refuses to start several processes. |
| `PartialState()`, or a `TrainingArguments` or `Trainer` of transformers or trl | Its processes either do not start, or each train alone. |
| `torch.ones(2000, 2000)`, a matrix product of that size, loading or calling a large model | On several cores, a forked child hangs in its first large operation. |
| An array of JAX, a query of Polars | A forked child hangs when it uses that library. |

A tensor that is made after `torch.set_default_device` counts as one on that device. Calls are followed through the
program's functions, constructors and methods, and into your other modules. Lightning's `fit` and `launch` count as
forks under `ddp_notebook` and `ddp_fork`, on a TPU, and in a notebook with several `devices` and no strategy. If it is
uncertain that the parent initializes the device, or that the children use it, the launch is not judged.

## The fix

```python
device = xm.xla_device()
xm.master_print("starting")

def train(index):
    model.to(device)
```
```python
print("starting")

def train(index):
    device = xm.xla_device()
    model.to(device)
```

| In the parent | Becomes |
|---|---|
| `torch.cuda.is_available()`, and that of `torch.accelerator` | `device_count() > 0` |
| `GradScaler()` | Stays, after a line that sets `PYTORCH_NVML_BASED_CUDA_CHECK` |
| An import that starts CUDA | The same import in each function that uses it |
| `device = xm.xla_device()`, or a variable set from `is_bf16_supported()` and the like | The same line in each function that reads it, and after the last launch if later code does |
| `xla_device()` that is also printed, chosen by an `if`, or kept in a class or dict | `torch.device("xla")`; torch_xla's loaders and functions are given `xla_device()` |
| `accelerator = Accelerator()`, `TrainingArguments`, `Trainer` | The same lines in the launched function, with `global` if other functions read it; unsafe if their arguments would have other values there |
| `xm.master_print`, `xm.save` | `print`, `torch.save` |
| The world size, an ordinal, `is_master_ordinal()` | `1`, `0`, `True`, which is what the parent got |
| `xm.mark_step()`, `xm.rendezvous()` | Removed: they do nothing in the parent |
| Code that only prints the devices, or counts them only to print that or to pass it as `nprocs` | Removed; unsafe for CUDA, if it also reads other variables, or is in a function other than the one that launches |
| A large tensor operation | Stays; the worker begins with `torch.set_num_threads(1)` |

In a function that workers also call, the fix tests `multiprocessing.parent_process()`, and keeps the call for them.

Where the parent really works on the GPU, or with JAX or Polars, the launch is changed to spawn. The same `--fix` then
adds what spawned children need: a `__main__` guard, an importable worker, and the parent's values. That is unsafe if
they depend on [state that only a forked child inherits](../limits.md#fork-only-state), or if a
rule that it needs is switched off.

`notebook_launcher`, and Lightning in a notebook, cannot spawn. There, and under `--strategy fork`:

| In the parent | Becomes |
|---|---|
| `model.to("cuda")`, where the children also move the model to a device | Removed, and done after the launch if later code uses the model |
| `torch.load(map_location="cuda")` that only goes to `load_state_dict` | `map_location="cpu"` |
| Lines of a cell whose variables no other code uses | A function that runs in a process of its own; unsafe if it trains a model from outside, or sets a seed or another setting |

Anything else has no fix. The finding then names the first such line, and none of the fixes above is applied until you
remove it.

## Left alone

- CUDA before children that spawn, or that never use it, as most `DataLoader` workers do not.
- `torch.cuda.device_count()`, `manual_seed`, and `is_available()` once `PYTORCH_NVML_BASED_CUDA_CHECK` is set, as
  importing Lightning does.
- Calls after the last launch, or in a branch that excludes it; a launch under `pytest.raises` or `assertRaises`.
- Tensor operations whose size is not a literal, in the parent and in the worker: that hang is not found.
- Calls that only a library makes, such as a callback: these are not seen.
- autograd on macOS, on a host without a GPU, or with an empty `CUDA_VISIBLE_DEVICES`.
- fastai, in a program that asks `torch.cuda.is_initialized()`.

This was [not run on a GPU or a TPU](../limits.md#what-was-run-and-what-was-read).
"""  # noqa: E501

import ast
from collections.abc import Iterator

from spawnfix.codemods.device_before_fork.other_starts import stuck_threads, suspect_imports
from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Remedy
from spawnfix.libraries.devices import ACCELERATORS, REFUSED_PACKAGE, Runtime
from spawnfix.libraries.xla import REMOVED_STARTERS
from spawnfix.processes.device_calls import package_of
from spawnfix.processes.device_starts import DeviceStart, evident_device_starts, inherits_devices
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.semantics.order import precedes
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import argument, arguments, called_name, where

_FAILURES: dict[Runtime, str] = {
    "XLA": "starts the XLA runtime in the parent, so {} raises `Runtime is already initialized`",
    "CUDA": "starts CUDA in the parent, so the children of {} raise `Cannot re-initialize CUDA in forked subprocess`",
    "autograd": "starts autograd's threads in the parent, so with a GPU the children of {} raise "
    "`Unable to handle autograd's threading`",
    "accelerate": "runs in the parent, so {} raises `the Accelerator should only be initialized inside your training "
    "function`",
    "JAX": "starts JAX's threads in the parent, so the forked children of {} hang when they use JAX",
    "Polars": "starts Polars' threads in the parent, so the forked children of {} hang when they use Polars",
}
_KEEPS_STATE = "sets up accelerate for one process, so the children of {} either do not start or each train alone"
_REFUSED_IMPORT = "starts CUDA in the parent, so {} raises `Could not start distributed process`"


def check(program: Program) -> Iterator[Problem]:
    broken: dict[ast.AST, list[Launch]] = {}
    # Each start is told with the first launch that it breaks.
    groups: dict[tuple[Launch, Runtime], list[DeviceStart]] = {}
    for launch in program.every_launch():
        if not inherits_devices(launch) or launch.sends[0].expects_error:
            continue
        yield from stuck_threads(program, launch)
        yield from suspect_imports(program, launch)
        for start in evident_device_starts(launch):
            if isinstance(start.node, ast.Call) and program.qualified_name(start.node.func) in REMOVED_STARTERS:
                continue  # That is for xla-removed-api.
            if start.node not in broken:
                groups.setdefault((launch, start.runtime), []).append(start)
            broken.setdefault(start.node, []).append(launch)
    for (launch, _), starts in groups.items():
        yield from _problems(program, launch, starts, broken)


def _problems(
    program: Program, launch: Launch, starts: list[DeviceStart], broken: dict[ast.AST, list[Launch]]
) -> list[Problem]:
    """Returns one problem for each start of a runtime, or a single one if any of them has no fix.

    Where the parent really works on the device, the small fixes would cure nothing and could harm that work.
    The children are then spawned.
    """
    # Most parents start nothing, and need none of this code.
    from spawnfix.codemods.device_before_fork.cures import cure_for
    from spawnfix.cures.spawning import can_spawn, spawn_remedy

    found = []
    for start in starts:
        remedy = cure_for(program, launch, start)
        if remedy.fix:
            found.append(_problem(program, launch, start, remedy, broken[start.node]))
            continue
        launches = list(dict.fromkeys(each for other in starts for each in broken[other.node]))
        others = [other for other in starts if other is not start]
        if start.runtime != "accelerate" and all(can_spawn(program, each) for each in launches):
            remedy = spawn_remedy(program, launches, surely_fails=start.runtime in ("JAX", "Polars"))
        elif others:
            remedy = Remedy(f"{remedy.sentence} It is also started at {where(others[0].node)}.")
        return [_problem(program, launch, start, remedy, launches)]
    return found


def _problem(program: Program, launch: Launch, start: DeviceStart, remedy: Remedy, broken: list[Launch]) -> Problem:
    own_steps = [step for step in start.route.steps if module_of(step) is program.main]
    place = own_steps[-1] if own_steps else launch.call
    subject = _describe(program, start.node)
    if place is not start.node:
        subject += f" ({where(start.node)})"
    elif place is not start.route.first:
        subject += f", called from {where(start.route.first)},"
    failure = _failure(program, launch, start).format(_name_launch(launch, start))
    return Problem(place, f"{subject} {failure}. {remedy.sentence}", remedy.fix, tuple(dict.fromkeys(broken)))


def _failure(program: Program, launch: Launch, start: DeviceStart) -> str:
    if not isinstance(start.node, ast.Call):
        is_refused = launch.runtime == "accelerate" and package_of(start.node) == REFUSED_PACKAGE
        return _REFUSED_IMPORT if is_refused else _FAILURES[start.runtime]
    if start.runtime == "accelerate" and program.qualified_name(start.node.func) not in ACCELERATORS:
        return _KEEPS_STATE
    return _FAILURES[start.runtime]


def _describe(program: Program, node: ast.AST) -> str:
    if not isinstance(node, ast.Call):
        return f"Importing {package_of(node)}"
    shown = "…" if arguments(node) else ""
    for keyword in ("device_map", "device", "map_location", "nprocs"):
        if argument(node, keyword):
            shown = f"{keyword}=…"
            break
    is_method = isinstance(node.func, ast.Attribute) and not program.qualified_name(node.func)
    return f"`{'.' if is_method else ''}{called_name(node)}({shown})`"


def _name_launch(launch: Launch, start: DeviceStart) -> str:
    """Names the launcher. For a trainer, which is used many times, it names the call that fails."""
    if launch.launcher.device_argument:
        for route in launch.sends[0].runs[0].start_routes:
            if isinstance(route.node, ast.Call) and route.node is not launch.call and precedes(start.route, route):
                return f"`{called_name(route.node)}` ({where(route.node)})"
    return f"`{launch.launcher.label}` ({where(launch.call)})"


RULE = Rule(
    "device-before-fork",
    __doc__,
    check,
    symptoms=(
        "Runtime is already initialized",
        "Cannot re-initialize CUDA in forked subprocess",
        "CUDA has been initialized before the `notebook_launcher`",
        "Lightning can't create new processes if CUDA is already initialized",
        "Unable to handle autograd's threading",
        "should only be initialized inside your training function",
        "To launch a multi-… training from your notebook",
        "Could not start distributed process",
        "cuda runtime error (3)",
        "CUDA error: initialization error",
        "CUDA driver initialization failed",
        "os.fork() was called…JAX is multithreaded",
        "Using fork() can cause Polars to deadlock",
        "is multi-threaded, use of fork() may lead to deadlocks",
        "One of the subprocesses has abruptly died",
    ),
)
