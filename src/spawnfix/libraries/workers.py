"""How libraries call the functions that they are given, and what people name those."""

import re

SAME_SIGNATURE = ("torch.no_grad", "torch.inference_mode", "torch.distributed.elastic.multiprocessing.errors.record")
"""These decorators leave a function's parameters as they are."""
PASS_KEYWORDS_ON = ("torch.", "contextlib.")
"""The decorators of these packages give the function every keyword that they get."""
PLAIN_BASES = ("object", "torch.utils.data.Dataset", "torch.utils.data.IterableDataset")
"""The constructors of these base classes take nothing and do nothing."""

SINGLE_RESULTS = frozenset(
    {"int", "float", "len", "dict", "parse_args", "device_count", "cpu_count", "from_pretrained", "read_csv"}
    | {"Queue", "SimpleQueue", "JoinableQueue", "Lock", "Event", "Value"}
)
"""Calls that end in these words never give a sequence of arguments."""
SEQUENCE_BASES = frozenset({"tuple", "Tuple", "NamedTuple", "namedtuple", "list", "List"})
"""An instance of a class with one of these bases can be a sequence of arguments."""
PAIR_MAKERS = ("enumerate", "items")
"""Iterating the results of these gives pairs."""
ROW_MAKERS = ("zip", "product")
"""Iterating the results of these gives tuples with one item for each argument."""

RANK_NAMES = re.compile(r"(?i)(?:\w*_)?(?:rank|index|idx|gpu|gpu_?id|pid|proc_?id|process_id|device_id|i)|_")
"""People give these names to the parameter that takes a process's number."""
WORKER_KEYWORDS = ("target", "func", "fn", "function")
"""These keywords say nothing about what the function is for."""
NAME_BY_KEYWORD = {
    "collate_fn": "collate",
    "worker_init_fn": "init_worker",
    "initializer": "init_worker",
    "callable": "factory",
}
"""A function that is given by one of these keywords is usually named like this."""
NAME_BY_CALLEE = {"defaultdict": "default_value", "Lambda": "apply_transform", "Compose": "apply_transform"}
"""A function that is given to one of these is usually named like this."""
