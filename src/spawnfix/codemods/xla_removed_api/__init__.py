"""Code uses a function, module or argument that torch_xla dropped along with XRT.

## What fails

`AttributeError: module 'torch_xla.core.xla_model' has no attribute 'xrt_world_size'`, or a `ModuleNotFoundError` or
`TypeError` of the same kind, often only once a worker gets that far.

## The fix

```python
import torch_xla.core.xla_model as xm

sampler = DistributedSampler(rows, num_replicas=xm.xrt_world_size(), rank=xm.get_ordinal())
```
```python
import torch_xla.core.xla_model as xm
import torch_xla.runtime as xr

sampler = DistributedSampler(rows, num_replicas=xr.world_size(), rank=xr.global_ordinal())
```

| Old | Becomes |
|---|---|
| `xm.xrt_world_size()`, `xm.get_ordinal()` | `xr.world_size()`, `xr.global_ordinal()`, without `defval` |
| The same in the parent, before a launch | `1` and `0`, as under XRT: their successors would start the runtime too early |
| `torch_xla.experimental.pjrt` | `torch_xla.runtime`; `broadcast_master_param` on `xm`; `True` for `using_pjrt()` |
| `torch_xla.experimental.xla_sharding` | The same module in `torch_xla.distributed.spmd` |
| `get_xla_supported_devices("TPU")`, `fixed_batch_size=`, `cctx=` | The call without that argument |
| `init_method="pjrt://"` | `"xla://"`, with the import that registers it |
| `xm.mesh_reduce` of a NumPy scalar | `float(...)`, which `torch.load` accepts |
| `join()` on the result of `xmp.spawn` | Removed: the launch itself waits |
| `kb_free` and `kb_total` of `get_memory_info` | The same figures, from `bytes_limit` and `bytes_used` |

A neighbouring module that a launch uses is mended too, and reported at the launch.
A new import stays under the same `if` or `try` as the old one. Where `xm` can also be a `SimpleNamespace` that stands in
for torch_xla, `xr` gets one too; with any other stand-in the fix is unsafe.

These have no fix, and the finding says what to do: `gcsfs`, `cached_dataset`, `tf_record_reader`, `xla_dist`,
`GradScaler` and a few more; `xla_device(n)`, which now counts from 0 within each process; `mesh_reduce` of a NumPy array.

## Left alone

- What still works: `xla_device()`, `mark_step()`, `get_local_ordinal()`, `MpModelWrapper`, `MpSerialExecutor`.
- Code that tests for the name or the version first, falls back on `torch_xla.runtime`, or defines the name itself.
- A score from scikit-learn in `mesh_reduce`: whether it is a NumPy scalar depends on the version.

## What was run

Every old and new name was looked up in torch_xla 2.9, and the fixes were run with it on CPU devices. What XRT returned,
and how TPUs number their devices and report their memory, was read in torch_xla's source.
"""  # noqa: E501

import ast
from collections.abc import Iterator

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.codemods.xla_removed_api.arguments import changed_arguments
from spawnfix.codemods.xla_removed_api.names import is_fallback, removed_attributes, removed_imports
from spawnfix.codemods.xla_removed_api.results import changed_results
from spawnfix.old import launches, program_of
from spawnfix.processes.device_starts import early_xla_starts
from spawnfix.program import Program
from spawnfix.syntax.nodes import where


def check(program: Program) -> Iterator[Problem]:
    if not program.mentions("torch_xla", "xm.", "xmp.", "pjrt://"):
        return
    yield from _problems(program)
    for module, launch in _helper_modules(program).items():
        for problem in _problems(module):
            yield Problem(launch, f"In {where(problem.node, launch)}: {problem.message}", problem.fix)


def _problems(program: Program) -> list[Problem]:
    found = (
        *removed_imports(program),
        *removed_attributes(program),
        *changed_arguments(program),
        *changed_results(program),
    )
    return [problem for problem in found if not is_fallback(problem.node)]


def _helper_modules(program: Program) -> dict[Program, ast.Call]:
    """The neighbouring files whose code runs in an XLA launch or before it, each with the first such launch."""
    found: dict[Program, ast.Call] = {}
    own = [launch for launch in launches(program) if launch.launcher.family == "xla"]
    for launch in own:
        used = [code for run in launch.runs for reach in run.reaches for code in reach.code]
        for node in (*used, *(early_xla_starts(program) if launch is own[0] else ())):
            found.setdefault(program_of(node), launch.call)
    return {module: call for module, call in found.items() if module not in program.project.programs}


RULE = Rule(
    "xla-removed-api",
    __doc__,
    check,
    symptoms=(
        "Weights only load failed",
        "module 'torch_xla.…' has no attribute",
        "has no attribute 'xrt_world_size'",
        "has no attribute 'get_ordinal'",
        "No module named 'torch_xla.…'",
        "cannot import name … from 'torch_xla",
        "unexpected keyword argument 'fixed_batch_size'",
        "No rendezvous handler for pjrt://",
        "Weights only load failed",
        "KeyError: 'kb_free'",
        "KeyError: 'kb_total'",
    ),
)
