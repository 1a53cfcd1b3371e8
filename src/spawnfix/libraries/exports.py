"""The names that `from library import *` binds."""

import importlib

_STAR_EXPORTS = {
    "multiprocessing": "Process Pool Queue Lock Manager Value Array Pipe get_context set_start_method",
    "torch.multiprocessing": "Process Pool Queue Lock Manager get_context set_start_method spawn start_processes",
    "concurrent.futures": "ProcessPoolExecutor ThreadPoolExecutor",
    "torch.utils.data": "DataLoader Dataset DistributedSampler",
    **dict.fromkeys(("fastcore.all", "fastcore.parallel", "fastcore.utils"), "parallel"),
    "functools": "partial lru_cache wraps",
    "tqdm": "tqdm trange tqdm_notebook tnrange",
    "tqdm.auto": "tqdm trange",
    "tqdm.notebook": "tqdm trange tqdm_notebook tnrange",
}
# Importing these to see their names does nothing else.
_PLAIN_STANDARD_MODULES = frozenset(
    {"math", "cmath", "operator", "itertools", "functools", "collections", "random", "statistics", "string", "time"}
    | {"datetime", "os", "os.path", "re", "json", "heapq", "bisect", "typing", "copy", "fractions", "decimal"}
)

CONVENTIONS = {
    "xmp": "torch_xla.distributed.xla_multiprocessing",
    "xm": "torch_xla.core.xla_model",
    "torch": "torch",
    "multiprocessing": "multiprocessing",
    "concurrent": "concurrent",
    "os": "os",
    "sys": "sys",
    "partial": "functools.partial",
}
"""Star imports of fastai and the like bring these names along, and in practice they mean nothing else."""


def is_listed_export(library: str, name: str) -> bool:
    """Tells whether the name is one of the library's that matter to launches."""
    return name in _STAR_EXPORTS.get(library, "").split()


def has_known_exports(library: str) -> bool:
    """Tells whether `is_export` knows all the library's names."""
    return library in _PLAIN_STANDARD_MODULES


def is_export(library: str, name: str) -> bool:
    """Tells whether the library is known to export the name."""
    if library not in _PLAIN_STANDARD_MODULES:
        return is_listed_export(library, name)
    module = importlib.import_module(library)
    if hasattr(module, "__all__"):
        return name in module.__all__
    return name in vars(module) and not name.startswith("_")


OFTEN_REPLACED_BUILTINS = frozenset(
    {"pow", "sum", "min", "max", "abs", "round", "all", "any", "divmod", "open", "filter"}
)
"""`from numpy import *` and its like replace these."""


_LAZY_SUBMODULES = {
    "PIL": "Image ImageChops ImageDraw ImageEnhance ImageFile ImageFilter ImageFont ImageOps ImageStat",
    "concurrent": "futures",
    "dateutil": "parser relativedelta tz",
    "email": "message parser policy utils",
    "html": "entities parser",
    "http": "client cookies server",
    "importlib": "machinery metadata resources util",
    "logging": "config handlers",
    "matplotlib": "animation cm colors figure image patches pyplot",
    "multiprocessing": "connection managers pool shared_memory sharedctypes",
    "sklearn": "cluster datasets decomposition ensemble linear_model metrics model_selection preprocessing svm tree",
    "torch.utils": "checkpoint tensorboard",
    "tqdm": "auto contrib notebook",
    "urllib": "error parse request",
    "xml": "dom etree sax",
    "xml.dom": "minidom",
    "xml.etree": "ElementTree",
    "xml.sax": "saxutils",
}


def is_lazy_submodule(name: str) -> bool:
    """Tells whether this is a module that its package does not import, so that it is there only if something has."""
    package, _, word = name.rpartition(".")
    return word in _LAZY_SUBMODULES.get(package, "").split()
