"""Lightning rejects a Trainer's `strategy` in a notebook, or the device arguments of Lightning 1.x.

## What fails

`ddp` runs the current script again and `ddp_spawn` imports it, but a notebook has no script. In a kernel, `Trainer` and
`Fabric` refuse both: `is not compatible with an interactive environment`.

Lightning 2 has dropped the launch arguments of 1.x, in notebooks and scripts alike:
`unexpected keyword argument 'gpus'`, `You selected an invalid accelerator name`, `cannot import name 'DDPPlugin'`.

## The fix

### In a notebook

```python
trainer = L.Trainer(devices=2, strategy="ddp")
```

```python
trainer = L.Trainer(devices=2, strategy="ddp_notebook")
```

`ddp_notebook` forks. A name such as `ddp_find_unused_parameters_true` keeps its suffix, and a `DDPStrategy(...)` is
given `start_method="fork"`. A name that comes through a variable is changed where it is written; that is unsafe if the
notebook also compares something with the old name. Fabric has no such suffixes, and is given a `DDPStrategy`.

There is no fix for FSDP, DeepSpeed and `ModelParallelStrategy`, which have no notebook variant, nor on Windows, which
cannot fork: train from a script. A fork also needs a parent that has not started CUDA; `device-before-fork` looks for
that. On Apple silicon Lightning picks MPS, where it refuses every DDP strategy. An unsafe fix adds `accelerator="cpu"`.

### The arguments of Lightning 1.x

| Old | Becomes |
|---|---|
| `gpus=2`, `num_processes=2` | `accelerator="gpu"` or `"cpu"`, and `devices=2` |
| `gpus=n`, where `n` may be 0 or None | `accelerator="gpu" if n else "cpu", devices=n or 1` |
| `tpu_cores=8` | `accelerator="tpu", devices="auto"`, since not every TPU has eight |
| `accelerator="ddp"`, `distributed_backend="ddp"`, `plugins="ddp"` | `strategy="ddp"` |
| `"ddp_cpu"` | `accelerator="cpu", strategy="ddp_spawn"` |
| `"ddp_sharded"`, `"fsdp_native"`, `"tpu_spawn"` | `"ddp"`, `"fsdp"`, the default |
| `"dp"`, `"ddp2"` | `"ddp"`. Unsafe: each GPU now gets a whole batch, not a part of one. |
| `plugins=DDPPlugin(...)`, `DDPSpawnStrategy(...)` and their like | `strategy=DDPStrategy(...)`, with the start method and the import |
| None as `strategy`, `accelerator` or `devices` | The default |
| `replace_sampler_ddp=` | `use_distributed_sampler=` |
| `auto_select_gpus=` | Dropped |

In a notebook the strategy also becomes its notebook variant. The arguments may be in the call, in a `partial`, or in a
dict that the call unpacks. The result also runs on 1.7 and later, except that `strategy="auto"` needs 1.9.4, and
`use_distributed_sampler` and a `DDPStrategy` with a start method need 2.0. Lightning 2 no longer looks for unused
parameters by default; if a model has some, its error names the strategy to use.

Other removed arguments are dropped if they only ask for the default or set the progress bar's rate, and
`checkpoint_callback=False` and its like become `enable_checkpointing=False`. The finding names all the rest, such as
`resume_from_checkpoint=` or a `training_epoch_end` hook, and the fix is then unsafe: the Trainer would still fail.
There is no fix for IPUs, Horovod, Bagua and Colossal-AI.

## Left alone

- Code that evidently runs on 1.x, unless a saved error or `--error` shows that it did not. The signs are a version pin
  in an install line, or in the project's requirements, `environment.yml`, `setup.py`, `setup.cfg` or `pyproject.toml`;
  and saved output of 1.x, in a notebook that is not from Colab or Kaggle and does not install Lightning.
- Code that tests the version, or tries a second Trainer if the first fails.
- `gpus=1` and its like, which start no processes, unless an error or an unpinned install shows that Lightning 2 is in
  use.
- `Trainer.from_argparse_args`.
- `ddp` in scripts, also in `%%writefile` cells, and in a worker that the notebook launches itself.
- `auto`, `xla`, Fabric's `dp`, and the `ddp_notebook` and `ddp_fork` names.
- Code that already chooses, as in `"ddp_notebook" if in_notebook else "ddp"`.

Only [Lightning 2.6 on the CPU was run](../limits.md#what-was-run-and-what-was-read).
"""  # noqa: E501

from collections.abc import Iterator

from spawnfix.codemods.lightning_strategy.in_kernel import refused_on_mps, refused_strategies
from spawnfix.codemods.lightning_strategy.old_arguments import old_arguments
from spawnfix.codemods.rule import Problem, Rule
from spawnfix.libraries.lightning_removed import ERRORS
from spawnfix.program import Program


def check(program: Program) -> Iterator[Problem]:
    trainers = [launch for launch in program.launch_calls() if launch.launcher.strategies]
    outdated = old_arguments(program, trainers)
    yield from outdated
    if program.in_kernel:
        # The fix for old arguments also picks the notebook's strategy.
        others = [launch for launch in trainers if not any(launch in problem.launches for problem in outdated)]
        yield from refused_strategies(program, others)
        yield from refused_on_mps(program, others)


RULE = Rule(
    "lightning-strategy",
    __doc__,
    check,
    symptoms=(
        "is not compatible with an interactive environment",
        "strategies from the DDP family are not supported on the MPS accelerator",
        *ERRORS,
    ),
)
