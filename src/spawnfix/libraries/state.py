"""The seeds and settings that a program keeps inside libraries. A forked child has them, and a fresh one does not."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class State:
    """One thing that a library remembers."""

    name: str
    """The helper's `inherit` carries it under this name."""
    words: str
    users: tuple[str, ...]
    """Code depends on it if it uses a dotted name that starts with one of these. Without any, all code does."""
    is_seed: bool = False
    methods: tuple[str, ...] = ()
    """Code also depends on it if it calls one of these on anything."""


_TORCH_DRAWS = ("torch.rand", "torch.nn", "torch.normal", "torch.utils", "torch.multinomial", "torch.bernoulli")
_TORCH_SEED = State(
    "torch.random", "torch's seed", _TORCH_DRAWS, True, ("normal_", "random_", "uniform_", "bernoulli_")
)
_NUMPY_SEED = State("numpy.random", "NumPy's seed", ("numpy.random", "sklearn.", "scipy."), True, ("sample", "rvs"))
_TORCH_MODES = State("torch", "torch's default type or grad mode", ("torch.",))
_RECURSION = State("sys", "the recursion limit", ())
DECIMAL_CONTEXT = State("decimal", "the decimal context", ("decimal.",))
LOGGING = State("logging", "the set-up of `logging`", ("logging.",))
LOGGER_SETTERS = ("addHandler", "setLevel", "addFilter")
LOG_WRITERS = frozenset(
    {"debug", "info", "warning", "warn", "error", "exception", "critical", "log"}
    | {"getEffectiveLevel", "isEnabledFor"}
)
"""These functions of `logging` and methods of a logger depend on its set-up."""
OWN_GENERATORS = ("numpy.random.default_rng", "numpy.random.RandomState", "numpy.random.Generator", "numpy.random.seed")
"""These do not draw from the library's own generator."""

SETTERS = {
    "torch.manual_seed": _TORCH_SEED,
    "torch.random.manual_seed": _TORCH_SEED,
    "numpy.random.seed": _NUMPY_SEED,
    "torch.set_default_dtype": _TORCH_MODES,
    "torch.set_grad_enabled": _TORCH_MODES,
    "decimal.setcontext": DECIMAL_CONTEXT,
    "sys.setrecursionlimit": _RECURSION,
    "logging.basicConfig": LOGGING,
    "logging.disable": LOGGING,
    "logging.config.dictConfig": LOGGING,
    "logging.config.fileConfig": LOGGING,
}
"""`random.seed` is not among these, because `random` seeds itself again in a forked child."""

STATES_BY_GETTER = {
    "get_rng_state": _TORCH_SEED,
    "get_state": _NUMPY_SEED,
    "get_default_dtype": _TORCH_MODES,
    "is_grad_enabled": _TORCH_MODES,
    "getrecursionlimit": _RECURSION,
    "getcontext": DECIMAL_CONTEXT,
    "getLogger": LOGGING,
}
"""The class `_Settings` of format 1 reads the states with these functions."""

SEEDS = (_TORCH_SEED, _NUMPY_SEED)
SEED_ALL = (
    *("transformers.set_seed", "accelerate.utils.set_seed"),
    *("lightning.seed_everything", "lightning.pytorch.seed_everything", "pytorch_lightning.seed_everything"),
)
"""Each of these sets all of `SEEDS`."""

NO_EFFECT_ON_RESULTS = ("sys.", "os.", "torch.backends.", "pandas.options.", "matplotlib.", "IPython.", "warnings.")
"""An assignment to a dotted name that starts with one of these reaches a child anyway, or changes no result."""

SETTING_WORDS = re.compile(
    r"(set|register|add|enable|disable|use|configure|install|activate)(_\w+|[a-z]+)?"
    r"|rc|update|simplefilter|filterwarnings|field_size_limit|tzset|pickle|signal|addLevelName|setLogRecordFactory"
)
"""A library's function of such a name, called only for its effect, is taken to change the library's state."""
SURE_SETTING_WORDS = re.compile(r"register(_\w+)?|seterr|setlocale|field_size_limit")
"""These do so also where their result is used, or as a decorator."""
WITH_KNOWN_SETTERS = frozenset(
    {"numpy", "pandas", "scipy", "sklearn", "torch", "torchvision", "matplotlib", "seaborn", "PIL", "cv2", "pydantic"}
    | {"transformers", "accelerate", "datasets", "lightning", "pytorch_lightning", "fastai", "fastcore", "numba"}
    | {"abc", "asyncio", "bisect", "collections", "concurrent", "contextlib", "csv", "dataclasses", "enum", "functools"}
    | {"heapq", "itertools", "json", "math", "pathlib", "pickle", "pprint", "re", "shutil", "subprocess", "threading"}
    | {"time", "traceback", "typing", "unittest", "warnings", "pytest", "glob"}
)
"""Of these packages, only the functions with such names do. Of any other, any call that is made for its effect may."""
OUTWARD_WORDS = re.compile(r"(download|login|finish|display|draw|plot|show|save|write|dump|print|assert|close)\w*")
"""These act outside the process, in whichever package."""
GETTERS = re.compile(r"(get|current)\w*")
"""What these functions return may be the library's own object, and not a copy."""
SETTING_MANAGERS = re.compile(r"errstate|printoptions|localcontext|no_grad|inference_mode|autocast|(\w+_)?context")
"""These change their library's state for the length of a `with` block."""
AMBIENT_MANAGERS = ("contextlib.redirect_std", "unittest.mock.patch", "mock.patch", "freezegun.")
AMBIENT_SETTINGS = (
    *("codecs.", "copyreg.", "gettext.install", "locale.", "socket.setdefaulttimeout", "time.tzset"),
    *("logging.addLevelName", "logging.captureWarnings", "logging.Formatter.", "logging.Logger.", "logging.set"),
    *("os.register_at_fork", "sys.meta_path", "sys.modules", "sys.path_hooks", "sys.set_int_max_str_digits"),
)
"""Code depends on what these set up without naming them."""
ALSO_SET_UP = {"matplotlib": ("seaborn",), "numpy": ("pandas", "scipy")}
"""These libraries use the settings of another."""
HARMLESS_SETTINGS = (
    *("atexit.", "cv2.set", "cv2.ocl.", "faulthandler.", "gc.", "IPython.", "logging.", "multiprocess", "os.", "sys."),
    *("torch.backends.", "torch.cuda.", "torch.distributed.", "torch.multiprocessing.", "torch.set_num_", "torch_xla."),
    *("torch.set_printoptions", "torch.autograd.set_", "tqdm.", "transformers.logging.", "transformers.utils.logging."),
    *("datasets.disable_", "datasets.logging.", "wandb.", "random."),
)
"""What is set up under these names reaches a child anyway, is another rule's matter, or changes no result."""
PANDAS_WITH_BARS = ("progress_aggregate", "progress_apply", "progress_applymap", "progress_map", "progress_transform")
"""`tqdm.pandas()` adds these methods."""
FORMATTING_WORDS = ("array2string", "array_str", "repr", "str")
SWITCHING_IMPORTS = {
    "sklearn.experimental.enable_iterative_imputer": ("IterativeImputer",),
    "sklearn.experimental.enable_halving_search_cv": ("HalvingGridSearchCV", "HalvingRandomSearchCV"),
}
"""Each of these imports makes those names importable."""
KEPT_BY_FORK_SERVER = ("os.umask", "os.nice", "resource.setrlimit", "os.sched_setaffinity")
"""A new process inherits what these set from the process that starts it, which may be a fork server."""
SHOWING_WORDS = frozenset({"savefig", "to_html", "to_latex", "to_markdown", "to_string"})
"""Settings of display matter only to code that calls one of these."""

PACKAGE_PROVIDERS = ("os.system", "subprocess.", "google.colab.drive.mount")
"""After a call whose dotted name starts with one of these, there may be packages to import that were not there."""

RANK_VARIABLES = ("RANK", "LOCAL_RANK", "WORLD_SIZE")
ADDRESS_VARIABLES = ("MASTER_ADDR", "MASTER_PORT")
RENDEZVOUS_VARIABLES = (*RANK_VARIABLES, *ADDRESS_VARIABLES)
"""torchrun sets these environment variables for each rank."""


CHANGES_FROM_OUTSIDE = ("patch", "object", "setattr", "setenv", "set_start_method")
"""By calls with these names, a test changes what another module does."""
