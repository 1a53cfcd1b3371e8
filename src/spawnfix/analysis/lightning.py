"""The calls at which Lightning forks a notebook's kernel for its GPUs."""

import ast
from collections.abc import Iterator

from spawnfix.analysis.program import Program
from spawnfix.libraries.launchers import Launcher
from spawnfix.processes.launches import Launch, launches
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import constant, origins
from spawnfix.syntax.nodes import argument, has_unpacking, start

PACKAGES = ("lightning.", "pytorch_lightning.", "lightning_fabric.")
LIGHTNING = Launcher(
    label="Lightning",
    family="process",
    method="fork",
    runtime="CUDA",
    forms_group=False,
    device_advice="Leave the GPUs to Lightning, which moves the model and the batches, and restart the kernel.",
)
_STARTERS = {"Trainer": ("fit", "validate", "test", "predict"), "Fabric": ("launch",)}


def lightning_forks(program: Program) -> list[Launch]:
    """They are not among `launches`: what their children run is not followed."""
    if not program.in_kernel or not program.mentions("lightning"):
        return []
    calls = [call for call in _starts(program) if not any(launch.reaches(call) for launch in launches(program))]
    return [Launch(call, LIGHTNING) for call in sorted(calls, key=start)]


def _starts(program: Program) -> Iterator[ast.Call]:
    for kind, methods in _STARTERS.items():
        for call in (call for method in methods for call in program.index.calls.get(method, ())):
            owners = origins(call.func.value) if isinstance(call.func, ast.Attribute) else []
            if owners and all(isinstance(owner, ast.Call) and _forks_for_gpus(owner, kind) for owner in owners):
                yield call


def _forks_for_gpus(owner: ast.Call, kind: str) -> bool:
    name = qualified_name(owner.func)
    if not (name.startswith(PACKAGES) and name.endswith(kind)) or has_unpacking(owner):
        return False
    accelerator, strategy = argument(owner, "accelerator"), argument(owner, "strategy")
    if accelerator and constant(accelerator) not in ("gpu", "cuda", "auto"):
        return False
    if strategy is None or constant(strategy) == "auto":
        devices = argument(owner, "devices")
        count = len(devices.elts) if isinstance(devices, ast.List) else constant(devices)
        return type(count) is int and count > 1
    return all(map(_is_forking, origins(strategy)))


def _is_forking(strategy: ast.AST) -> bool:
    if isinstance(strategy, ast.Call):
        return constant(argument(strategy, "start_method")) == "fork"
    return str(constant(strategy)).startswith(("ddp_notebook", "ddp_fork"))
