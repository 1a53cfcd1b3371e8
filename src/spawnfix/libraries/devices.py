"""The calls of torch and accelerate that start a runtime which a forked child cannot start again."""

from typing import Literal

Runtime = Literal["CUDA", "autograd", "XLA", "accelerate"]


def _cuda(*words: str) -> frozenset[str]:
    return frozenset(f"torch.cuda.{word}" for word in words)


CUDA_PROBE = "torch.cuda.is_available"
NVML_VARIABLE = "PYTORCH_NVML_BASED_CUDA_CHECK"
"""With this environment variable, the probe asks the driver's management library and starts nothing."""

HARDWARE_QUESTIONS = _cuda("get_device_name", "get_device_properties", "get_device_capability", "is_bf16_supported")
"""These give a worker the answer that they give the parent."""
CUDA_QUESTIONS = HARDWARE_QUESTIONS | _cuda("current_device", "mem_get_info")
"""These start CUDA, but are called only for their answer."""
CUDA_STARTERS = CUDA_QUESTIONS | _cuda("is_available", "set_device", "synchronize", "init", "Stream", "current_stream")

CUDA_PACKAGES = frozenset({"bitsandbytes"})
"""Importing one of these starts CUDA."""

PLACES_OFF_GPU = ("cpu", "meta", "disk", "")
"""With any other value, the `device_map` of transformers puts weights on a GPU."""

ACCELERATORS = frozenset({"accelerate.Accelerator", "accelerate.accelerator.Accelerator"})
