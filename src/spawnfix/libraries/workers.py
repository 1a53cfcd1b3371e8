"""How libraries call the functions that they are given, and what people name those."""

import re

from spawnfix.libraries.pickling import SUBMODULES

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
WORKER_KEYWORDS = ("target", "func", "fn", "function", "callable")
"""These keywords say nothing about what the function is for."""
NAME_BY_KEYWORD = {
    "collate_fn": "collate",
    "worker_init_fn": "init_worker",
    "initializer": "init_worker",
}
"""A function that is given by one of these keywords is usually named like this."""
NAME_BY_CALLEE = {"defaultdict": "default_value", "Lambda": "apply_transform", "Compose": "apply_transform"}
"""A function that is given to one of these is usually named like this."""

EMPTY_VALUES = {"0": "int", "0.0": "float", "False": "bool", "''": "str", "[]": "list", "{}": "dict", "()": "tuple"}
"""Each of these literals is what the builtin returns when it is given nothing."""
KEEP_THEIR_NAME = (*SAME_SIGNATURE, "staticmethod", "classmethod", "dataclasses.dataclass", "functools.lru_cache")
"""Pickle finds what these decorators return under the name of the definition."""
NAMESPACE_MAKERS = ("parse_args", "Namespace", "SimpleNamespace")
"""Calls that end in these words give an object whose attributes are plain stored values."""
STATELESS_MAKERS = re.compile(
    r"bool|dict|float|frozenset|int|len|list|max|min|range|set|sorted|str|sum|tuple|re\.compile|os\.getenv"
    r"|(?:json|math|os\.path|pathlib|pandas)\.\w+|numpy\.(?!nditer|ndarray|memmap|frombuffer|load$)\w+"
)
"""What these calls give shares no memory, and is not changed by reading it, as an iterator is."""

_NAMED_BUILTINS = frozenset(
    {"abs", "all", "any", "bool", "bytes", "dict", "divmod", "float", "frozenset", "int", "len", "list", "max", "min"}
    | {"pow", "print", "range", "repr", "round", "set", "sorted", "str", "sum", "tuple"}
)
_NAMED_MODULES = frozenset(
    {"collections", "copy", "glob", "heapq", "itertools", "json", "math", "operator", "os.path", "re", "shutil"}
    | {"statistics", "subprocess", "time", "numpy", "numpy.fft", "numpy.linalg", "torch", "torch.nn.functional"}
)
_NAMELESS = re.compile(r"torch\.(?:lu|unique\w*|quantized_\w+|nn\.functional\.\w*max_pool\w+|cuda|distributed)")


def is_pickled_by_name(dotted: str) -> bool:
    """Tells whether a library's function is known to be the same after pickling.

    Many are not: `random.random` is a method that takes its generator along, and a kernel replaces `open`.
    """
    module, _, word = dotted.rpartition(".")
    if not module:
        return word in _NAMED_BUILTINS
    is_module = dotted in _NAMED_MODULES or dotted in SUBMODULES
    return module in _NAMED_MODULES and not is_module and not _NAMELESS.fullmatch(dotted)
