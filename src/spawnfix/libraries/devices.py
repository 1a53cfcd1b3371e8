"""The calls of torch and accelerate that start a runtime which a forked child cannot start again."""

from typing import Literal

Runtime = Literal["CUDA", "autograd", "XLA", "accelerate"]


def _cuda(*words: str) -> frozenset[str]:
    return frozenset(f"torch.cuda.{word}" for word in words)


DEVICE_WORDS = ("cuda", "xla", "xm.", ".to", "device", "map_location", "nccl", "bitsandbytes", "ccelerat")
"""Code that holds none of these starts no runtime."""

CUDA_PROBE = "torch.cuda.is_available"
CUDA_PROBES = frozenset({CUDA_PROBE, "torch.accelerator.is_available"})
NVML_VARIABLE = "PYTORCH_NVML_BASED_CUDA_CHECK"
"""With this environment variable, a probe asks the driver's management library and starts nothing."""
NVML_PACKAGES = frozenset({"lightning", "pytorch_lightning", "lightning_fabric"})
"""Importing one of these sets that variable."""

HARDWARE_QUESTIONS = _cuda("get_device_name", "get_device_properties", "get_device_capability", "is_bf16_supported")
"""These give a worker the answer that they give the parent."""
CUDA_QUESTIONS = HARDWARE_QUESTIONS | _cuda("current_device", "mem_get_info")
"""These start CUDA, but are called only for their answer."""
_ACCELERATOR_STARTERS = frozenset(
    f"torch.accelerator.{word}"
    for word in ("current_device_index", "set_device_index", "get_device_capability", "current_stream", "synchronize")
)
CUDA_STARTERS = (
    CUDA_QUESTIONS
    | CUDA_PROBES
    | _ACCELERATOR_STARTERS
    | _cuda(
        *("set_device", "synchronize", "init", "Stream", "current_stream", "default_stream"),
        *("get_rng_state", "initial_seed", "ipc_collect", "FloatTensor", "LongTensor"),
    )
)

CUDA_PACKAGES = frozenset({"bitsandbytes"})
"""Importing one of these starts CUDA."""

DEVICE_KEYWORDS = ("device", "map_location")
"""The functions of torch and transformers take a device by these."""
MODEL_LOADERS = ("from_pretrained", "pipeline")
PLACES_OFF_GPU = ("cpu", "meta", "disk", "")
"""With any other value, the `device_map` of a model loader puts weights on a GPU."""

GIVE_NUMBERS = frozenset({"int", "get_rank", "current_device"})
"""Calls with these last words return a number, which torch takes for that of a GPU."""
GPU_NUMBER_SETTINGS = frozenset({"rank", "local_rank", "gpu", "gpu_id"})
"""Options with these names hold such a number."""

ACCELERATORS = frozenset({"accelerate.Accelerator", "accelerate.accelerator.Accelerator"})
ACCELERATOR_RESET = "_reset_state"
"""After this method, accelerate no longer knows that an Accelerator was made."""

THREADED_FILLS = ("torch.ones", "torch.zeros")
RANDOM_FILLS = ("torch.rand", "torch.randn")
"""These use one thread, but a matrix product of their result uses several."""
THREADED_SIZE = 100_000
"""A tensor of this size is surely shared among threads, which torch does from 32,768 elements."""
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS")
