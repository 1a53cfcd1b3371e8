"""A notebook sets up its TPU for XRT, the runtime that Colab, Kaggle and torch_xla have dropped.

## What fails

- A check of `COLAB_TPU_ADDR` raises `KeyError`, or silently finds no TPU.
- `env-setup.py` is gone, so Python is handed a "404: Not Found" page. The wheels of torch_xla 1.x and 2.0 are built for
  one old Python: `is not a supported wheel on this platform`. Where they do install, they replace a working torch_xla.
- Kaggle sets `TPU_PROCESS_ADDRESSES=local`, so a launch fails with `Expected 4 worker addresses, got 1`.

## The fix

```python
assert os.environ["COLAB_TPU_ADDR"]
!pip install timm cloud-tpu-client==0.10 torch==1.9.0 torch_xla-1.9-cp37-cp37m-linux_x86_64.whl
```
```python
import importlib.util
if importlib.util.find_spec("torch_xla") is None:
    %pip install torch==2.9.0 torchvision "torch_xla[tpu]==2.9.0"
!pip install timm
```

Where torch_xla is present, as on Kaggle, nothing is installed. The fix also removes lines that pin or uninstall torch
for the old wheels, `XRT_TPU_CONFIG`, a variable that only chose the wheel's version, and any `if`, import or cell that
this leaves empty or unused.

The long set-up cell that was common in 2019 and 2020 becomes the same three lines. It names its wheels through
`DIST_BUCKET`, `TORCH_WHEEL` and the like, fetches them with `gsutil cp`, installs `libomp5`, and has a thread ask the
TPU's server for a version (`/requestversion/`). All that is removed, with the settings and imports that nothing else
reads.

A pin of fastai or fastcore that holds torch back is a finding of its own. The fix that drops it is unsafe, since
code that needs the old version has to be updated by hand.

A test for `COLAB_TPU_ADDR` becomes one for `PJRT_DEVICE`. That is unsafe before torch_xla is imported, since the import
is what sets it. On Kaggle, `os.environ.pop("TPU_PROCESS_ADDRESSES", None)` goes before the first launch, and such a
`pop` without a default gets one. A shell cell gets `unset TPU_PROCESS_ADDRESSES`.

If Kaggle's metadata names a TPU, these launches count even where the notebook never imports torch_xla:
`notebook_launcher`, `xla_spawn.py` with several cores, `accelerate launch` with `--tpu` or a configuration for TPUs,
and torchrun with a script that imports torch_xla.

A line that only prints the TPU's address is removed. There is no fix for code that uses it, or that runs XRT's
installer from Python.

## Left alone

- TensorFlow and JAX notebooks, and lines that are commented out.
- `TPU_NAME`, `XLA_USE_BF16` and other variables that are still in use.
- Pods that are configured by hand with `TPU_PROCESS_ADDRESSES` or `TPU_PROCESS_BOUNDS`.

[No TPU, Colab or Kaggle was used](../limits.md#what-was-run-and-what-was-read), and the new install line was never run.
"""

from collections.abc import Iterator

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.codemods.xla_xrt_setup.installs import (
    installers_in_lines,
    installers_in_python,
    installers_in_shell_cells,
    packages_imported,
    xrt_lines,
)
from spawnfix.codemods.xla_xrt_setup.kaggle import kaggle_variables
from spawnfix.codemods.xla_xrt_setup.pins import old_pins
from spawnfix.codemods.xla_xrt_setup.variables import xrt_variables
from spawnfix.program import Program

_TORCH = {"torch", "accelerate", "lightning", "pytorch_lightning", "fastai"}
_OTHER_FRAMEWORKS = {"tensorflow", "jax", "keras", "flax"}


def check(program: Program) -> Iterator[Problem]:
    if _uses_torch_xla(program):
        yield from installers_in_lines(program)
        yield from xrt_variables(program)
        yield from kaggle_variables(program)
        yield from installers_in_python(program)
        yield from installers_in_shell_cells(program)
    elif program.document.hints.accelerator == "tpu":
        yield from kaggle_variables(program)
    yield from old_pins(program)


def _uses_torch_xla(program: Program) -> bool:
    packages = packages_imported(program)
    if "torch_xla" in packages or any(line.rewrite.installs for line in xrt_lines(program)):
        return True
    return bool(packages & _TORCH) and not packages & _OTHER_FRAMEWORKS


RULE = Rule(
    "xla-xrt-setup",
    __doc__,
    check,
    symptoms=(
        "process … terminated with exit code 17",
        "KeyError: 'COLAB_TPU_ADDR'",
        "KeyError: 'XRT_TPU_CONFIG'",
        "KeyError: 'CLOUD_TPU_TASK_ID'",
        "torch_xla-…is not a supported wheel on this platform",
        "env-setup.py…404: Not Found",
        "Expected … worker addresses, got 1",
        "Failed to connect to client mesh master",
        "torch…cp36m…is not a supported wheel on this platform",
        "No URLs matched: gs://tpu-pytorch/wheels",
        "port=8475…/requestversion/",
        "Missing XLA configuration",
        "exit code 17",
    ),
)
