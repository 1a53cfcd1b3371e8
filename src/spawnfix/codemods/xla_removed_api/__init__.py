"""Code uses a function, module or argument that torch_xla dropped along with its old XRT runtime.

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
| `ParallelLoader(loader=)`, `send_cpu_data_to_device(data=)` | `cpu_loader=`, `datas=` |
| FSDP's `mark_step_on_finalization=`, `compile(num_different_graphs_allowed=)` | `sync_on_finalization=`, `max_different_graphs=` |
| `init_method="pjrt://"` | `"xla://"`, with the import that registers it |
| `xm.mesh_reduce` of a NumPy scalar | `float(...)`, which `torch.load` accepts |
| `join()` on the result of `xmp.spawn` | Removed: the launch itself waits |
| `kb_free` and `kb_total` of `get_memory_info` | The same figures, from `bytes_limit` and `bytes_used` |

A module of yours that a launch uses is fixed too, and reported at the launch. A new import stays under the same `if` or
`try` as the old one. If the code falls back on a `SimpleNamespace` for `xm` when torch_xla is missing, `xr` gets such a
fallback too. With any other kind of fallback the fix is unsafe.

These have no fix, and the finding says what to do: `gcsfs`, `cached_dataset`, `tf_record_reader`, `xla_dist`,
`GradScaler`, `custom_fwd`, `nms` and a few more; `xla_device(n)`, which now counts from 0 within each process;
`mesh_reduce` of a NumPy array.

## Left alone

- What still works: `xla_device()`, `mark_step()`, `get_local_ordinal()`, `MpModelWrapper`, `MpSerialExecutor`.
- Code that tests for the name or the version first, falls back on `torch_xla.runtime`, or defines the name itself.
- A score from scikit-learn in `mesh_reduce`: whether it is a NumPy scalar depends on the version.

This was [not run on a TPU](../limits.md#what-was-run-and-what-was-read).
"""  # noqa: E501

import ast
from collections.abc import Iterator

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.codemods.xla_removed_api.arguments import changed_arguments
from spawnfix.codemods.xla_removed_api.fallbacks import is_fallback
from spawnfix.codemods.xla_removed_api.names import removed_attributes, removed_imports
from spawnfix.codemods.xla_removed_api.results import changed_results
from spawnfix.processes.device_starts import evident_device_starts
from spawnfix.processes.launches import Launch
from spawnfix.processes.xla_usage import xla_launches
from spawnfix.program import Program
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import where


def check(program: Program) -> Iterator[Problem]:
    for problem in _problems_in(program, program.main):
        yield Problem(problem.node, problem.message, problem.fix, _broken_by(program, problem))
    for module, launches in _helper_modules(program).items():
        place = launches[0].call
        for problem in _problems_in(program, module):
            yield Problem(place, f"In {where(problem.node)}: {problem.message}", problem.fix, tuple(launches))


def _problems_in(program: Program, module: Module) -> list[Problem]:
    found: list[Problem] = []
    for search in (removed_imports, removed_attributes, changed_arguments, changed_results):
        found += search(program, module)
    return [problem for problem in found if not is_fallback(program, problem.node)]


def _broken_by(program: Program, problem: Problem) -> tuple[Launch, ...]:
    """Returns the launches whose children fail on the code, and the XLA launches that it keeps from starting."""
    found = [*problem.launches]
    launches = [*program.launches()]
    if isinstance(program.notebook, Program):
        launches += program.notebook.launches()  # The notebook may import the module that it writes.
    for launch in launches:
        if launch.children_run(problem.node) or (launch.runtime == "XLA" and launch.routes_before(problem.node)):
            found.append(launch)
    return tuple(dict.fromkeys(found))


def _helper_modules(program: Program) -> dict[Module, list[Launch]]:
    """Returns the neighbouring files whose code runs in an XLA launch or before it, each with those launches."""
    found: dict[Module, list[Launch]] = {}
    for launch in xla_launches(program):
        used: list[ast.AST] = []
        for run in launch.runs:
            for needs in run.needs:
                used += needs.code
        used += [start.node for start in evident_device_starts(launch)]
        for module in dict.fromkeys(map(module_of, used)):
            if module not in program.project.own_modules:
                found.setdefault(module, []).append(launch)
    return found


RULE = Rule(
    "xla-removed-api",
    __doc__,
    check,
    symptoms=(
        "module 'torch_xla.…' has no attribute",
        "has no attribute 'xrt_world_size'",
        "has no attribute 'get_ordinal'",
        "No module named 'torch_xla.…'",
        "cannot import name … from 'torch_xla",
        "unexpected keyword argument 'fixed_batch_size'",
        "ParallelLoader.__init__() got an unexpected keyword argument 'loader'",
        "send_cpu_data_to_device() got an unexpected keyword argument 'data'",
        "unexpected keyword argument 'devkind'",
        "unexpected keyword argument 'defval'",
        "unexpected keyword argument 'cctx'",
        "unexpected keyword argument 'mark_step_on_finalization'",
        "unexpected keyword argument 'num_different_graphs_allowed'",
        "get_xla_supported_devices() takes from 0 to 1 positional arguments",
        "get_xla_supported_devices() got multiple values",
        "max_devices…slice indices must be integers",
        "No rendezvous handler for pjrt://",
        "Weights only load failed",
        "KeyError: 'kb_free'",
        "KeyError: 'kb_total'",
    ),
)
