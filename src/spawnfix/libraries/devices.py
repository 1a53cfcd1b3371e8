"""The calls and imports that start a runtime which a forked child cannot start again."""

import re
from typing import Literal

Runtime = Literal["CUDA", "autograd", "XLA", "accelerate", "JAX", "Polars"]


def _cuda(*words: str) -> frozenset[str]:
    return frozenset(f"torch.cuda.{word}" for word in words)


DEVICE_WORDS = (
    *("cuda", "xla", "xm.", ".to", "device", "map_location", "nccl", "bitsandbytes", "unsloth", "ccelerat"),
    *("jax", "polars"),
)
"""Code that holds none of these starts no runtime but autograd."""
AUTOGRAD_WORDS = ("backward", "autograd")

CUDA_PROBE = "torch.cuda.is_available"
AVAILABILITY_TESTS = frozenset({CUDA_PROBE, "torch.accelerator.is_available"})
"""Each has a `device_count` beside it, which starts nothing."""
GRADIENT_SCALERS = frozenset({"torch.cuda.amp.GradScaler", "torch.amp.GradScaler", "torch.GradScaler"})
"""These make such a test, unless they are for the CPU or switched off."""
CUDA_PROBES = AVAILABILITY_TESTS | GRADIENT_SCALERS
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
        *("get_rng_state_all", "set_per_process_memory_fraction", "memory_summary", "reset_peak_memory_stats"),
    )
)

CUDA_PACKAGES = frozenset({"bitsandbytes", "unsloth"})
"""Importing one of these starts CUDA."""
REFUSED_PACKAGE = "bitsandbytes"
"""`notebook_launcher` starts no process once this is imported, whatever its children use."""
SUSPECT_PACKAGES = frozenset({"fastai"})
"""Importing one of these starts CUDA in some installations. fastai 2.5 does, 2.7 is reported to, and 2.8 need not."""
DEFAULT_DEVICE_SETTER = "torch.set_default_device"
TENSOR_MAKERS = {f"torch.nn.{word}" for word in ("Linear", "Conv1d", "Conv2d", "Embedding", "LSTM")} | frozenset(
    f"torch.{word}"
    for word in ("tensor", "ones", "zeros", "empty", "full", "arange", "rand", "randn", "randint", "eye")
)
"""Without a `device`, these use the default one."""
KEEP_DEVICE = frozenset(
    {"float", "half", "long", "double", "bfloat16", "clone", "detach", "contiguous", "view", "reshape", "permute"}
    | {"squeeze", "unsqueeze", "transpose", "flatten", "div", "eval", "train", "requires_grad_"}
    | {"sum", "mean", "std", "norm", "abs", "sqrt", "exp", "log", "pow", "clamp", "softmax", "argmax", "t", "T"}
    | {"add", "sub", "mul", "matmul", "mm", "repeat", "expand", "chunk", "split", "unbind", "data", "weight"}
    | {"cat", "stack", "where", "normalize", "zeros_like", "ones_like", "empty_like", "rand_like", "randn_like"}
    | {"Parameter"}
)
"""These methods and attributes keep the device of their object, and these functions of torch that of their input."""
PLACE_MODEL = frozenset({"to", "cuda", "prepare", "prepare_model", "Trainer", "Seq2SeqTrainer", "SFTTrainer"})
"""These put a model on the device of their process."""
LEAVE_MODEL_ALONE = frozenset(
    {"parameters", "named_parameters", "train", "eval", "load_state_dict", "requires_grad_", "config"}
    | {"resize_token_embeddings", "gradient_checkpointing_enable", "print_trainable_parameters"}
)
"""These attributes of a model do the same wherever its weights are."""
DATASET_WRAPPERS = frozenset({"TensorDataset", "Subset", "ConcatDataset", "random_split"})
"""These of torch's datasets read from what they are given."""

DEVICE_KEYWORDS = ("device", "map_location")
NUMBERING_LIBRARIES = ("torch.", "transformers.", "sentence_transformers.")
"""Given by one of those keywords, a number is a GPU to these libraries. A text such as "cuda:0" is one to all."""
ONLY_KEEP_SETTINGS = re.compile(
    r"(?i)config|args|arguments|option|setting|param|dict|namespace|partial|wandb|^torch.device$"
)
"""What has one of these in its dotted name does nothing with a device but remember it."""
AUTOGRAD_FUNCTIONS = ("torch.autograd.grad", "torch.autograd.backward", "torch.autograd.functional.")
MODEL_LOADERS = ("from_pretrained", "pipeline")
PLACES_OFF_GPU = ("cpu", "meta", "disk", "")
"""With any other value, the `device_map` of a model loader puts weights on a GPU."""

GIVE_NUMBERS = frozenset({"int", "get_rank", "current_device"})
"""Calls with these last words return a number, which torch takes for that of a GPU."""
GPU_NUMBER_SETTINGS = frozenset({"rank", "local_rank", "gpu", "gpu_id"})
"""Options with these names hold such a number."""

ACCELERATORS = frozenset({"accelerate.Accelerator", "accelerate.accelerator.Accelerator"})
STATE_MAKERS = ACCELERATORS | {
    *(f"accelerate.{module}PartialState" for module in ("", "state.")),
    "accelerate.state.AcceleratorState",
    *(
        f"transformers.{word}"
        for word in ("TrainingArguments", "Seq2SeqTrainingArguments", "Trainer", "Seq2SeqTrainer")
    ),
    *(f"trl.{method}{word}" for method in ("SFT", "DPO", "GRPO", "Reward") for word in ("Config", "Trainer")),
}
"""These set up accelerate's state for the process that calls them, as one that is alone."""
ACCELERATOR_RESET = "_reset_state"
"""After this method, accelerate no longer knows that an Accelerator was made."""
