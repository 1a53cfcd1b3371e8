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
    %pip install torch==2.9.0 "torch_xla[tpu]==2.9.0"
!pip install timm
```

Where torch_xla is present, as on Kaggle, nothing is installed. Lines that pin or uninstall torch for the old wheels go
too, as do `XRT_TPU_CONFIG` and a variable that only chose the wheel's version. A cell that ends up empty stays, with its
outputs.

A test for `COLAB_TPU_ADDR` becomes one for `PJRT_DEVICE`. That is unsafe before torch_xla is imported, since the import
is what sets it. On Kaggle, `os.environ.pop("TPU_PROCESS_ADDRESSES", None)` goes before the first launch, and such a `pop`
without a default gets one.

A line that only prints the TPU's address is removed. There is no fix for code that uses it, or that runs XRT's installer from Python.

## Left alone

- TensorFlow and JAX notebooks, and lines that are commented out.
- `TPU_NAME`, `XLA_USE_BF16` and other variables that are still in use.
- Pods that are configured by hand with `TPU_PROCESS_ADDRESSES` or `TPU_PROCESS_BOUNDS`.

## What was run

Fixed notebooks were run with torch_xla 2.9 on CPU devices, where the new install line is skipped. That line was never
run, and no TPU, Colab or Kaggle was used: all about them was read in torch_xla's source and issues.
"""  # noqa: E501

import ast
from collections.abc import Iterator

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.codemods.xla_xrt_setup.environment import kaggle_variables, xrt_variables
from spawnfix.codemods.xla_xrt_setup.installs import installers, packages_imported, shell_cells, xrt_lines
from spawnfix.codemods.xla_xrt_setup.shell import without_xrt
from spawnfix.processes.xla_usage import xla_imports
from spawnfix.program import Program
from spawnfix.syntax.nodes import start

_TORCH = {"torch", "accelerate", "lightning", "pytorch_lightning", "fastai"}
_OTHER_FRAMEWORKS = {"tensorflow", "jax", "keras", "flax"}


def check(program: Program) -> Iterator[Problem]:
    if not program.mentions("torch_xla", "torch-xla", "xmp.", "_TPU_", "env-setup", "tpu-client", "tpu-pytorch"):
        return
    if not _uses_torch_xla(program):
        return
    yield from installers(program)
    yield from xrt_variables(program)
    yield from kaggle_variables(program)
    yield from _installers_in_python(program)
    if imports := xla_imports(program):
        yield from shell_cells(program, imports[0].statement)


def _uses_torch_xla(program: Program) -> bool:
    packages = packages_imported(program)
    if "torch_xla" in packages or any(line.rewrite.installs for line in xrt_lines(program)):
        return True
    return bool(packages & _TORCH) and not packages & _OTHER_FRAMEWORKS


def _installers_in_python(program: Program) -> Iterator[Problem]:
    runners = ("system", "run", "call", "check_call", "check_output", "Popen")
    for call in sorted((call for word in runners for call in program.index.calls.get(word, ())), key=start):
        nodes = ast.walk(call.args[0]) if call.args else ()
        words = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
        if (rewrite := without_xrt(" ".join(words), frozenset())) and rewrite.installs:
            yield Problem(
                call,
                "This installs torch_xla for XRT, which Colab and Kaggle no longer offer. "
                "Delete it, and where torch_xla is missing install `torch_xla[tpu]` of the same version as torch.",
            )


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
        "Missing XLA configuration",
        "exit code 17",
    ),
)
