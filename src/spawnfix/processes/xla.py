"""torch_xla's names, and what they do in the parent. Each was tried with torch_xla 2.9 on the CPU."""

from spawnfix.analysis.program import Program, fact
from spawnfix.semantics.names import imported_name
from spawnfix.syntax.scopes import Binding

XM = "torch_xla.core.xla_model"
XR = "torch_xla.runtime"


def _names(module: str, names: str) -> set[str]:
    return {f"{module}.{name}" for name in names.split()}


DEVICE_GETTERS = frozenset({f"{XM}.xla_device", "torch_xla.device"})
DEVICE_COUNTERS = frozenset(
    _names(XR, "global_device_count global_runtime_device_count local_device_count addressable_device_count")
    | _names(XR, "addressable_runtime_device_count")
    | _names("torch_xla", "devices real_devices device_count")
    | _names(XM, "get_xla_supported_devices xla_real_devices")
)
WORLD_SIZES = frozenset({f"{XM}.xrt_world_size", f"{XR}.world_size"})
ORDINALS = frozenset(_names(XM, "get_ordinal get_local_ordinal") | _names(XR, "global_ordinal local_ordinal"))
REMOVED_STARTERS = frozenset(_names(XM, "xrt_world_size get_ordinal"))
"""These are gone, and it is their successors that start the runtime."""

STARTERS = frozenset(
    DEVICE_GETTERS
    | DEVICE_COUNTERS
    | WORLD_SIZES
    | ORDINALS
    | _names(XM, "master_print is_master_ordinal mark_step save rendezvous mesh_reduce optimizer_step wait_device_ops")
    | _names(XM, "xla_device_hw xla_device_kind set_rng_state get_rng_state get_memory_info add_step_closure")
    | _names(XR, "is_bf16_supported process_index process_count global_runtime_device_attributes")
    | _names("torch_xla", "sync manual_seed debug.metrics.metrics_report utils.serialization.save")
)
"""After any of these in the parent, a launch raises `Runtime is already initialized`."""


@fact
def xla_imports(program: Program) -> list[Binding]:
    if not program.mentions("torch_xla"):
        return []
    return [binding for binding in program.index.imports if imported_name(binding).partition(".")[0] == "torch_xla"]
