"""`xmp.spawn` gets an `nprocs` that torch_xla now rejects, or its workers rely on the old XRT runtime.

## What fails

From torch_xla 2.6, `nprocs` may only be 1 or None. Anything else raises `ValueError: Unsupported nprocs (8)`, even on
eight devices. Under XRT, the runtime that PJRT replaced, the device count was the only other value allowed, so it meant
"all".

A sampler that is given the same count fails silently where the number of devices differs: with `num_replicas=8` on
two devices, three quarters of the data are never seen.

XRT gave each replica a process. PJRT runs two replicas as threads of one process on TPU v2 and v3, and all of them on
the CPU. A model that is made outside the worker, bare or in an `MpModelWrapper`, is then one object for those replicas:
each moves it to its own device, and they train the same weights.

## The fix

```python
sampler = DistributedSampler(rows, num_replicas=8, rank=index)
xmp.spawn(train, nprocs=8)
xmp.spawn(train, nprocs=FLAGS["cores"])
```
```python
sampler = DistributedSampler(rows, num_replicas=xr.world_size(), rank=index)
xmp.spawn(train, nprocs=None)
# PJRT takes only nprocs=1, or None for all devices
xmp.spawn(train, nprocs=1 if FLAGS["cores"] == 1 else None)
```

The variable keeps its value, since it often sizes other things. In a dict of keywords the entry is changed, which is
unsafe if other code reads the dict. `num_shards=` is treated like `num_replicas=`.
If the launch has no `nprocs`, changing a sampler's hard-coded count is unsafe. A learning rate that is multiplied by
the count is reported without a fix, because changing it changes the training. So is a `range` of the count after the
launch, as in a loop that reads one file for each replica.

A shared model is copied for each replica. `MpModelWrapper` is removed, because its lock cannot be copied. So is a
variable that would be left as a mere alias of the model:

```diff
-WRAPPED = xmp.MpModelWrapper(Net())
+WRAPPED = Net()

 def train(index):
-    model = WRAPPED.to(device)
+    model = copy.deepcopy(WRAPPED).to(device)
```

There is no fix if the workers reach the original in a second way, such as a global optimizer, or move it more than
once. The fix is unsafe if the worker can also run in the parent, which then no longer sees the trained weights.

## Left alone

- `nprocs=1`, which runs the worker in the calling process, and variables that are only ever 1 or None.
- A command-line option whose default is 1 or None, or cannot be seen.
- A launch under `pytest.raises` or `assertRaises`.
- An `nprocs` entry that a dict of keywords only gets under a condition.
- A sampler with another count, or whose rank is computed, as in model parallelism.
- A model that each worker makes or copies for itself.

This was [not run on a TPU](../limits.md#what-was-run-and-what-was-read).
"""

import ast
from collections.abc import Iterator
from dataclasses import replace as with_fields

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.codemods.xla_nprocs.count import rejected_count
from spawnfix.codemods.xla_nprocs.dependents import loops_over_replicas, samplers, scaled_rates
from spawnfix.codemods.xla_nprocs.shared_models import shared_models
from spawnfix.processes.xla_usage import xla_launches
from spawnfix.program import Program


def check(program: Program) -> Iterator[Problem]:
    found: dict[ast.AST, Problem] = {}
    for launch in xla_launches(program):
        if launch.is_on_tpu:
            continue  # It finds out the number by itself.
        searches = (rejected_count, samplers, scaled_rates, loops_over_replicas)
        for problem in [each for search in searches for each in search(program, launch)]:
            first = found.get(problem.node, problem)
            found[problem.node] = with_fields(first, launches=(*first.launches, launch))
    yield from found.values()
    yield from shared_models(program)


RULE = Rule("xla-nprocs", __doc__, check, symptoms=("Unsupported nprocs",))
