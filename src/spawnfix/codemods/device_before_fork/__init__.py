"""The parent starts CUDA, autograd or the XLA runtime before a launch whose children need it.

## What fails

| In the parent | Then |
|---|---|
| `xm.xla_device()`, `xr.world_size()`, `xm.master_print()`, `xm.save()`, a tensor on `"xla"`, an earlier `xmp.spawn(nprocs=1)` and the like | An XLA launch raises `Runtime is already initialized`, whether it forks or spawns. |
| `torch.cuda.is_available()`, `get_device_name()`, `.cuda()`, `.to("cuda")`, `device_map="auto"`, importing bitsandbytes and the like | A forked child that uses CUDA raises `Cannot re-initialize CUDA in forked subprocess`. |
| `backward()`, in a program that uses CUDA | `backward()` in a forked child raises `Unable to handle autograd's threading`. |
| `Accelerator()` | `notebook_launcher` refuses to start several processes. |
| `torch.ones(2000, 2000)`, or a matrix product of that size | On several cores, a forked child hangs in its first large operation. |

Calls are followed through the program's functions, constructors and methods, and into neighbouring modules.
In a notebook, Lightning's `fit` and `launch` count as forks under `ddp_notebook`, or with several `devices` and no strategy.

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
| `torch.cuda.is_available()` | `torch.cuda.device_count() > 0` |
| `device = xm.xla_device()`, or a variable set from `is_bf16_supported()` and the like | The same line in each function that reads it, and after the last launch if later code does |
| `xla_device()` that is also printed, chosen by an `if`, or kept in a class or dict | `torch.device("xla")`; torch_xla's loaders and functions are given `xla_device()` |
| `accelerator = Accelerator()` | The same line in the launched function, with `global` if other functions read it |
| `xm.master_print`, `xm.save` | `print`, `torch.save` |
| The world size, an ordinal, `is_master_ordinal()` | `1`, `0`, `True`, which is what the parent got |
| `xm.mark_step()`, `xm.rendezvous()` | Removed: the parent has nothing to run and nobody to meet |
| Code that only shows the devices, or a count of them that is only shown or given as `nprocs` | Removed; unsafe for CUDA, if it also reads other variables, or is in a helper |
| A large tensor operation | Stays; the worker begins with `torch.set_num_threads(1)` |

In a helper that workers also run, the call stays for them, behind `multiprocessing.parent_process()`.
Anything else has no fix. The finding then names the first such line, and the fixes above wait until it is gone.

## Left alone

- CUDA before children that spawn, or that never use it, as most `DataLoader` workers do not.
- `torch.cuda.device_count()`, `manual_seed`, and `is_available()` under `PYTORCH_NVML_BASED_CUDA_CHECK`.
- Calls after the last launch, or in a branch that excludes it; a launch under `pytest.raises` or `assertRaises`.
- Tensor operations whose size is not written out, in the parent and in the worker: that hang is not found.
- Calls that only a library makes, such as a callback or a `Trainer`'s set-up: these are not seen.

## What was run

The XLA errors and fixes were run with torch_xla 2.9 on CPU devices, and those of `Accelerator()` and the hang on the CPU.
No TPU or GPU was used: all about CUDA and autograd was read in PyTorch's and Lightning's source. In the test of the CUDA fix,
stubs of `is_available`, `device_count` and `Tensor.cuda` stand in for the driver.
"""  # noqa: E501

import ast
from collections.abc import Iterator

from spawnfix.codemods.device_before_fork.cure import Cure
from spawnfix.codemods.device_before_fork.cures import cuda_cure, xla_cure
from spawnfix.codemods.device_before_fork.threads import stuck_threads
from spawnfix.codemods.device_before_fork.variables import accelerator_cure
from spawnfix.codemods.rule import Problem, Rule
from spawnfix.libraries.devices import Runtime
from spawnfix.libraries.xla import REMOVED_STARTERS
from spawnfix.old import LIGHTNING, expects_error, launches, lightning_forks, program_of, qualified_name
from spawnfix.processes.device_starts import DeviceStart, evident_device_starts
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.nodes import argument, called_name, where

_FAILURES: dict[Runtime, str] = {
    "XLA": "starts the XLA runtime in the parent, so {} raises `Runtime is already initialized`",
    "CUDA": "starts CUDA in the parent, so the children of {} raise `Cannot re-initialize CUDA in forked subprocess`",
    "autograd": "starts autograd's threads in the parent, so with a GPU the children of {} raise "
    "`Unable to handle autograd's threading`",
    "accelerate": "runs in the parent, so {} raises `the Accelerator should only be initialized inside your training "
    "function`",
}
_CURES = {"XLA": xla_cure, "CUDA": cuda_cure, "accelerate": accelerator_cure}


def check(program: Program) -> Iterator[Problem]:
    seen: set[ast.AST] = set()
    for launch in filter(_inherits_devices, [*launches(program), *lightning_forks(program)]):
        yield from stuck_threads(launch)
        starts = evident_device_starts(launch, seen)
        seen.update(start.node for start in starts)
        for start, cure in _with_cures(launch, [start for start in starts if _called(start) not in REMOVED_STARTERS]):
            yield _problem(launch, start, cure)


def _inherits_devices(launch: Launch) -> bool:
    family = launch.launcher.family
    if expects_error(launch.call):
        return False
    if family == "accelerate" and launch.count is None:
        return False  # without a count it never forks for GPUs
    return family == "xla" or launch.method == "fork"


def _with_cures(launch: Launch, starts: list[DeviceStart]) -> Iterator[tuple[DeviceStart, Cure]]:
    """Where the parent really works on the device, the small fixes would cure nothing and could harm that work."""
    for runtime in _FAILURES:
        cures = {start: _cure(start, launch) for start in starts if start.runtime == runtime}
        if lasting := next((start for start, cure in cures.items() if cure.fix is None), None):
            other = next((start for start in cures if start is not lasting), None)
            more = f" It is also started at {where(other.node, lasting.statement)}." if other else ""
            yield lasting, Cure(cures[lasting].sentence + more)
        else:
            yield from cures.items()


def _cure(start: DeviceStart, launch: Launch) -> Cure:
    call, cure = start.node, None
    if isinstance(call, ast.Call) and start.runtime in _CURES:
        cure = _CURES[start.runtime](call, launch)
    return cure or Cure(_advice(launch))


def _advice(launch: Launch) -> str:
    if launch.launcher is LIGHTNING:
        return "Leave the GPUs to Lightning, which moves the model and the batches, and restart the kernel."
    if launch.launcher.family == "loader":
        return "Keep the dataset on the CPU and move each batch in the loop, or pass `num_workers=0`."
    if launch.launcher.family == "accelerate":
        return "Move it into the launched function, and restart the kernel."
    return "Move it into the worker, or start the children with spawn."


def _called(start: DeviceStart) -> str:
    return qualified_name(start.node.func) if isinstance(start.node, ast.Call) else ""


def _problem(launch: Launch, start: DeviceStart, cure: Cure) -> Problem:
    program = program_of(launch.call)
    node = next(step for step in reversed(start.chain) if program_of(step) is program)
    subject = _describe(start.node)
    if node is not start.node:
        subject += f" ({where(start.node, node)})"
    elif start.chain[0] is not node:
        subject += f", called from {where(start.chain[0])},"
    label = called_name(launch.call) if launch.launcher is LIGHTNING else launch.launcher.label
    failure = _FAILURES[start.runtime].format(f"`{label}` ({where(launch.call)})")
    return Problem(node, f"{subject} {failure}. {cure.sentence}", cure.fix)


def _describe(node: ast.AST) -> str:
    if not isinstance(node, ast.Call):
        return "Importing bitsandbytes"
    decisive = [name for name in ("device_map", "device", "map_location", "nprocs") if argument(node, name)]
    shown = f"{decisive[0]}=…" if decisive else "…" if node.args or node.keywords else ""
    dot = "." if isinstance(node.func, ast.Attribute) and not qualified_name(node.func) else ""
    return f"`{dot}{called_name(node)}({shown})`"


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
    ),
)
