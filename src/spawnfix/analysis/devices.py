"""What makes a fork unsafe: CUDA, autograd or the XLA runtime started in the parent, and needed by the child."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from spawnfix.analysis.flow import may_precede
from spawnfix.analysis.launches import Launch, launch_calls
from spawnfix.analysis.names import imported_name, qualified
from spawnfix.analysis.parent import calls_before
from spawnfix.analysis.tree import argument, arguments, called_name, function_of, program_of
from spawnfix.analysis.values import origins

Runtime = Literal["CUDA", "autograd", "XLA"]

_CUDA_STARTERS = {
    f"torch.cuda.{name}"
    for name in (
        *("is_available", "get_device_name", "get_device_properties", "get_device_capability", "current_device"),
        *("set_device", "synchronize", "is_bf16_supported", "mem_get_info", "init", "Stream", "current_stream"),
    )
}
_XM = "torch_xla.core.xla_model"
_XLA_STARTERS = {
    *(f"{_XM}.{name}" for name in ("xla_device", "get_xla_supported_devices", "master_print", "is_master_ordinal")),
    *(f"{_XM}.{name}" for name in ("mark_step", "save", "xrt_world_size", "get_ordinal", "get_local_ordinal")),
    *(f"torch_xla.{name}" for name in ("device", "devices", "device_count", "sync")),
    *(f"torch_xla.runtime.{name}" for name in ("world_size", "global_ordinal", "local_ordinal", "global_device_count")),
}


@dataclass(frozen=True)
class DeviceStart:
    runtime: Runtime
    node: ast.AST
    """A call, or an import."""
    statement: ast.stmt
    """The parent's statement that led to it."""


def fork_poisons(launch: Launch) -> list[DeviceStart]:
    """What the parent does before this launch that would break its children if they were forked."""
    program = program_of(launch.call)
    if not program.mentions("cuda", "xla", "device_map", "bitsandbytes", "xmp"):
        return []
    needed = _needed_by_children(launch)
    if not needed:
        return []
    in_process = {
        other.call for other in launch_calls(program) if other.launcher.family == "xla" and not other.starts_processes
    }
    found: dict[ast.AST, DeviceStart] = {}
    for at in dict.fromkeys(start for run in launch.runs for start in run.starts):
        for call, statement in calls_before(launch.call, at):
            if runtime := "XLA" if call in in_process else started_by(call):
                found.setdefault(call, DeviceStart(runtime, call, statement))
        for binding in program.index.imports:
            is_early = function_of(binding.node) is None and may_precede(binding.node, at)
            if is_early and imported_name(binding).partition(".")[0] == "bitsandbytes":
                found.setdefault(binding.node, DeviceStart("CUDA", binding.node, binding.statement))
    return [start for start in found.values() if start.runtime in needed]


def started_by(call: ast.Call) -> Runtime | None:
    name, word = qualified(call.func), called_name(call)
    if name in _XLA_STARTERS:
        return "XLA"
    if name == "torch.cuda.is_available" and program_of(call).mentions("PYTORCH_NVML_BASED_CUDA_CHECK"):
        return None
    if name in _CUDA_STARTERS or (word == "cuda" and not name):
        return "CUDA"
    if word == "backward" and isinstance(call.func, ast.Attribute):
        return "autograd"
    if word == "from_pretrained" and (placement := argument(call, "device_map")):
        return "CUDA" if set(_strings(placement)) - {"cpu", "meta", ""} or isinstance(placement, ast.Dict) else None
    device = argument(call, "device", 0 if word == "to" else None)
    if device is not None and (word == "to" or name.startswith("torch.")) and name != "torch.device":
        devices = {string.partition(":")[0] for string in _strings(device)}
        return "CUDA" if "cuda" in devices else "XLA" if "xla" in devices else None
    return None


def _strings(node: ast.AST, depth: int = 0) -> Iterator[str]:
    """The strings that a device argument can be made of."""
    for origin in origins(node):
        match origin:
            case ast.Constant(value=str(value)) | ast.JoinedStr(values=[ast.Constant(value=str(value)), *_]):
                yield value
            case ast.Call(args=[first, *_]) if depth < 3 and qualified(origin.func) == "torch.device":
                yield from _strings(first, depth + 1)


def _needed_by_children(launch: Launch) -> set[Runtime]:
    if launch.launcher.family == "xla":
        return {"XLA"}
    calls = [node for node in launch.nodes() if isinstance(node, ast.Call)]
    needed = {runtime for call in calls if (runtime := started_by(call))}
    if launch.launcher.family == "accelerate" or any(map(_names_gpu, calls)):
        needed.add("CUDA")
    if not program_of(launch.call).mentions("cuda"):
        needed.discard("autograd")  # it only breaks where a GPU is visible
    return needed


def _names_gpu(call: ast.Call) -> bool:
    """As in `model.to(rank)` or `init_process_group("nccl")`."""
    if argument(call, "device_ids") or any("nccl" in set(_strings(value)) for value in arguments(call)[:1]):
        return True
    device = argument(call, "device", 0) if called_name(call) == "to" else None
    return device is not None and any(word in ast.unparse(device).lower() for word in ("rank", "gpu"))
