"""What torch_xla has dropped, by dotted name. Each row was checked against version 2.9."""

import re

from spawnfix.libraries.xla import XM, XR

PJRT = "torch_xla.experimental.pjrt"

SUCCESSORS = {
    f"{XM}.xrt_world_size": f"{XR}.world_size",
    f"{XM}.get_ordinal": f"{XR}.global_ordinal",
    f"{XR}.broadcast_master_param": f"{XM}.broadcast_master_param",
    f"{XR}.xla_device": f"{XM}.xla_device",
    f"{XR}.device_attributes": f"{XR}.runtime_device_attributes",
    f"{XR}.global_device_attributes": f"{XR}.global_runtime_device_attributes",
}
MOVED_MODULES = {
    PJRT: XR,
    "torch_xla.experimental.xla_sharding": "torch_xla.distributed.spmd.xla_sharding",
    "torch_xla.experimental.xla_sharded_tensor": "torch_xla.distributed.spmd.xla_sharded_tensor",
}
ALWAYS_TRUE = f"{XR}.using_pjrt"

WITHOUT_SUCCESSOR = {
    "torch_xla.utils.gcsfs": "Read and write `gs://` paths with fsspec and gcsfs.",
    "torch_xla.utils.cached_dataset": "Use the dataset directly, or save its samples with `torch.save`.",
    "torch_xla.utils.tf_record_reader": "Read the records with another library, such as tfrecord.",
    "torch_xla.distributed.xla_dist": "Run the same script on every host of the pod.",
    "torch_xla.distributed.cluster": "Run the same script on every host of the pod.",
    "torch_xla.core.xrt_run_server": "PJRT needs no server: delete it.",
    "torch_xla.experimental.tpu": "Ask `torch_xla.runtime` about the devices.",
    "torch_xla.amp.GradScaler": "TPUs use bfloat16, which needs no loss scaling: drop the scaler.",
    "torch_xla.amp.grad_scaler": "TPUs use bfloat16, which needs no loss scaling: drop the scaler.",
    f"{XM}.parse_xla_device": "Split the device's name at the colon.",
    f"{XR}.requires_pjrt": "PJRT is the only runtime: delete it.",
    f"{XR}.spawn": "Use `xmp.spawn`.",
    f"{XR}.spawn_threads": "Use `xmp.spawn`.",
    f"{XR}.run_multiprocess": "Use `xmp.spawn`.",
    f"{XR}.rendezvous": "Use `xm.rendezvous`.",
}

_LOADERS = "torch_xla.distributed.parallel_loader"
DROPPED_KEYWORDS = {
    f"{XR}.world_size": "defval",
    f"{XR}.global_ordinal": "defval",
    f"{XM}.get_local_ordinal": "defval",
    f"{XM}.get_xla_supported_devices": "devkind",
    f"{XM}.all_reduce": "cctx",
    f"{_LOADERS}.ParallelLoader": "fixed_batch_size",
    f"{_LOADERS}.MpDeviceLoader": "fixed_batch_size",
}
WORDS = {name.rpartition(".")[2] for name in (*SUCCESSORS, *MOVED_MODULES, *WITHOUT_SUCCESSOR, ALWAYS_TRUE)}

VERSION_WORDS = re.compile(r"hasattr|_GREATER|__version__|(?i:xla_version|is_torch_version)")
"""A test with a name like this asks which torch_xla is installed."""

NUMPY_SCALARS = {f"numpy.{name}" for name in ("mean", "sum", "median", "max", "min", "std", "float32", "float64")}
NUMPY_ARRAYS = {f"numpy.{name}" for name in ("array", "asarray", "concatenate", "stack", "vstack", "hstack")}
"""`mesh_reduce` can no longer send what these functions and the `NUMPY_SCALARS` return."""


def is_within(name: str, package: str) -> bool:
    return f"{name}.".startswith(f"{package}.")


def relocated(name: str) -> str:
    """Returns the name with its module's present path."""
    for old, new in MOVED_MODULES.items():
        if is_within(name, old):
            return new + name.removeprefix(old)
    return name


def advice_for(name: str) -> str | None:
    """Returns what to do about a name that nothing replaces, or about a name inside such a module."""
    for gone, advice in WITHOUT_SUCCESSOR.items():
        if is_within(name, gone):
            return advice
    return None
