"""What each known library call does when it runs. A call that is not listed may do anything.

In a name, `*` stands for any letters within one word, `[A-Z]` for a capital, and `**.` for any modules.
"""

import re
from enum import Flag, auto
from functools import cache

from spawnfix.libraries.containers import ADDERS


class Effect(Flag):
    """What running some code does, other than compute a value from the names that it reads."""

    NONE = 0
    """Every process gets an equal value, and nothing can change that value."""
    MUTABLE = auto()
    """Every process gets an equal value, but it may be an object that can be changed later."""
    READS_SURROUNDINGS = auto()
    """The value depends on the command line, the environment or the current folder."""
    CHANGES_OBJECT = auto()
    """One of the program's own objects is changed in place."""
    SETS_UP = auto()
    """A library's settings are changed, in this process only."""
    PRINTS = auto()
    SLOW = auto()
    """It may take long, or take much memory."""
    VARIES = auto()
    """The value is different in each process: it comes from chance, the clock, a hash or the order of a set."""
    OTHER = auto()
    """It may do anything else, such as touch a file, start a process or seed a generator."""


def _in(module: str, words: str) -> list[str]:
    return [f"{module}.{word}" for word in words.split()]


_CONSTANTS = [
    *("abs", "all", "any", "bool", "bytes", "chr", "complex", "divmod", "float", "frozenset", "hasattr", "int"),
    *("isinstance", "len", "max", "min", "ord", "range", "repr", "round", "slice", "str", "sum", "tuple"),
    *_in("collections", "namedtuple"),
    *_in("dataclasses", "make_dataclass"),
    *_in("datetime", "date datetime timedelta"),
    *_in("decimal", "Decimal"),
    *_in("enum", "Enum IntEnum StrEnum Flag IntFlag"),
    *_in("fractions", "Fraction"),
    *_in("functools", "partial"),
    *_in("logging", "getLogger"),
    *_in("math", "*"),
    *_in("multiprocessing", "cpu_count get_context"),
    *_in("operator", "attrgetter itemgetter methodcaller"),
    *_in("os", "cpu_count"),
    *_in("os.path", "basename dirname join normpath split splitext"),
    *_in("pathlib", "*Path"),
    *_in("platform", "machine python_version release system"),
    *_in("re", "compile"),
    *_in("struct", "Struct calcsize"),
    *_in("typing", "NamedTuple NewType ParamSpec TypeVar"),
    *_in("numpy", "dtype float16 float32 float64 int8 int16 int32 int64"),
    *_in("torch", "Size device cuda.device_count cuda.is_available backends.mps.is_available"),
    *_in("torch.multiprocessing", "cpu_count get_context"),
]

# Each of these only notes its arguments. Any other constructor may draw weights, open a file or start a process.
_CONSTRUCTORS = [
    *("classmethod", "dict", "enumerate", "getattr", "list", "object", "property", "reversed", "set", "sorted"),
    *("staticmethod", "super", "type", "zip", "*Error", "*Exception", "*Warning"),
    *_in("abc", "ABC"),
    *_in("argparse", "ArgumentParser Namespace"),
    *_in("collections", "[A-Z]* abc.[A-Z]* defaultdict deque"),
    *_in("dataclasses", "*"),
    *_in("enum", "*"),
    *_in("functools", "cache cached_property lru_cache partialmethod singledispatch update_wrapper wraps"),
    *_in("logging", "Formatter StreamHandler"),
    *_in("string", "Template"),
    *_in("threading", "Lock RLock local"),
    *_in("types", "MappingProxyType SimpleNamespace"),
    *_in("typing", "*"),
    *_in("attr", "Factory field ib validators.*"),
    *_in("attrs", "Factory field validators.*"),
    *_in("easydict", "EasyDict"),
    *_in("pydantic", "ConfigDict Field PrivateAttr"),
    *_in("numpy", "array"),
    *_in("torch", "tensor"),
    *_in("torch.nn.**", "*Loss *Pool1d *Pool2d *Pool3d *Pad1d *Pad2d *Pad3d *Dropout*"),
    *_in("torch.nn.**", "CELU ELU GELU Hard* LeakyReLU Mish ReLU ReLU6 SELU SiLU Tanh"),
    *_in("torch.nn.**", "LogSigmoid LogSoftmax Sigmoid Softmax Softplus Softsign"),
    *_in("torch.nn.**", "CosineSimilarity Flatten Identity PixelShuffle Sequential Unflatten Upsample"),
    *("peft.**.[A-Z]*Config", "transformers.**.[A-Z]*Config", "sklearn.model_selection.[A-Z]*"),
    *("torchaudio.transforms.[A-Z]*", "torchvision.transforms.**.[A-Z]*", "monai.transforms.**.[A-Z]*"),
    *("albumentations.**.[A-Z]*", "audiomentations.**.[A-Z]*", "kornia.augmentation.**.[A-Z]*"),
    *("monai.losses.**.[A-Z]*", "segmentation_models_pytorch.losses.**.[A-Z]*", "timm.loss.**.[A-Z]*"),
]

_SETTINGS = [
    *_in("logging", "basicConfig disable"),
    *_in("os.environ", "clear pop setdefault update"),
    *_in("sys", "path.* setrecursionlimit"),
    *_in("warnings", "*filter*"),
    *_in("matplotlib.**", "rc rcParams.update switch_backend use"),
    *("cv2.**.set*", "numpy.**.set_*", "numpy.seterr", "pandas.**.set_*", "seaborn.set*", "torch.**.set_*"),
    *("calendar.setfirstweekday", "csv.field_size_limit", "csv.register_dialect", "locale.setlocale"),
    *("mimetypes.add_type", "sqlite3.register_*", "yaml.**.add_*", "copyreg.pickle", "decimal.setcontext"),
    *("**.*.set_verbosity*", "gettext.install", "sys.set_int_max_str_digits"),
]

_DRAWS = [
    *("hash", "id", "input", "**.*.now", "**.*.today", "**.*.utcnow"),
    *("random.*", "secrets.*", "tempfile.*", "numpy.random.*", "torch.rand*"),
    *_in("os", "getpid urandom"),
    *_in("time", "ctime localtime monotonic perf_counter strftime time time_ns"),
    *_in("uuid", "uuid1 uuid4"),
]

# A pattern further down would take these for less than they are, or for a draw.
_EXCEPTIONS = [
    *_in("torch.**", "AdaptiveLogSoftmaxWithLoss set_device set_rng_state* set_start_method"),
    *_in("transformers.**", "Hf*DeepSpeedConfig"),
    *("numpy.random.seed", "numpy.random.set_state", "random.seed", "tempfile.gettempdir"),
]

_FOLDER_READERS = _in("os.path", "abspath realpath relpath")
_SURROUNDINGS = [*_FOLDER_READERS, "os.environ.*", "os.getenv", "os.path.expanduser", "sys.argv.*"]

_CALLS = [
    (_EXCEPTIONS, Effect.OTHER),
    (_CONSTANTS, Effect.NONE),
    (_CONSTRUCTORS, Effect.MUTABLE),
    (_SETTINGS, Effect.SETS_UP),
    (_SURROUNDINGS, Effect.READS_SURROUNDINGS),
    (_DRAWS, Effect.VARIES),
    (["print"], Effect.PRINTS),
    (["multiprocessing.**.*", "threading.*", "time.*", "torch.multiprocessing.**.*"], Effect.OTHER),
]
"""The first row that has a name gives its effect."""

_VALUES = [
    (["os.environ", "sys.argv"], Effect.READS_SURROUNDINGS),
    (["sys.stdin"], Effect.OTHER),  # a child's is empty
]
"""Merely reading one of these has the effect."""

_METHODS = [
    (["endswith", "format", "join", "lower", "replace", "split", "startswith", "strip", "upper"], Effect.MUTABLE),
    (["copy", "count", "get", "index", "items", "keys", "values"], Effect.MUTABLE),
    (["joinpath", "with_name", "with_suffix", "__init_subclass__", "__new__"], Effect.MUTABLE),
    (["add_argument_group", "add_mutually_exclusive_group"], Effect.MUTABLE),
    (["absolute", "expanduser", "parse_args", "parse_known_args", "resolve"], Effect.READS_SURROUNDINGS),
    ([*ADDERS, "add_argument", "set_defaults"], Effect.CHANGES_OBJECT),
    (["addHandler", "setFormatter", "setLevel"], Effect.SETS_UP),
]
"""These are known by their last word, whatever object they are called on."""

CLEAN_UP_REGISTRARS = frozenset({"atexit.register", "weakref.finalize"})
"""What these are given runs when the process ends, at the latest."""
REGISTERING_DECORATORS = frozenset({"atexit.register"})
"""A process that runs a definition under one of these does something of its own because of it."""

MODULE_IMPORTERS = ("importlib.import_module", "__import__")

SEE_THEIR_PROCESS = {
    "hash": "gives each new process other numbers for text",
    "id": "gives another number for a copy",
    "get_ipython": "only a kernel and its forks have",
    "IPython.get_ipython": "finds a kernel only there and in its forks",
    "sys.modules": "holds other modules in a new process",
    "gc.get_objects": "finds other objects in a new process",
    "inspect.stack": "shows other callers in a new process",
}
"""Code that uses one of these can tell a fork from a process that has started afresh, whatever that is sent."""

READ_NAMES_FROM_TEXT = ("eval", "exec", "globals")
"""Through these, code can read a global without naming it."""

EVALUATE_TEXT = ("doctest.", "numexpr.evaluate", "pandas.eval")
"""These functions of libraries look up their caller's globals by the names in a text."""
PICKLE_LOADERS = ("joblib.load", "pandas.read_pickle", "pickle.load")
"""These look for a stored object's class in the module that had it then."""
PICKLE_FORMATS = {
    "joblib.load": "joblib.dump",
    "pandas.read_pickle": "pickle.dump",
    "pickle.load": "pickle.dump",
    "pickle.loads": "pickle.dumps",
    "torch.load": "torch.save",
}
"""Each of these returns a copy of the first argument of the other."""

FEWEST_ARGUMENTS = {"get": 1, "join": 1, "replace": 2}
"""With fewer arguments, the method is a queue's `get`, a process's `join` or a file's `replace`."""

WRITING_KEYWORDS = {"logging.basicConfig": "filemode", "print": "file"}
"""Given this keyword, the call writes to a file or empties it."""

FILE_OPENERS = frozenset({"open", "io.open", "codecs.open", "gzip.open", "bz2.open", "lzma.open", "h5py.File"})
"""The second argument of these is a mode."""
LOG_OPENERS = {"logging.basicConfig": ("filemode", None), "logging.FileHandler": ("mode", 1)}
"""These take a mode here."""
FOLDER_MAKERS = frozenset({"mkdir", "makedirs"})
"""These fail the second time, unless they are given `exist_ok`."""
FILE_READERS = re.compile(r"open|Path|glob|listdir|imread|(load|read)\w*")
"""A function with such a last word may be given the name of a file to read."""
FILE_LISTERS = frozenset({"exists", "glob", "isdir", "isfile", "iterdir", "listdir", "rglob", "scandir"})
FILE_WRITERS = frozenset({"write_text", "write_bytes"})
DATA_SAVERS = frozenset({"save", "savetxt", "savez", "to_csv", "to_json", "to_parquet", "touch"})
FILE_REMOVERS = frozenset({"os.remove", "os.unlink", "os.rmdir", "os.rename", "shutil.rmtree", "shutil.move"})

SEEDED_DRAWS = ("random.", "numpy.random.", "torch.rand")
"""What these draw is the same in each process that has set the same seed."""
DRAW_UNLESS_SEEDED = re.compile(
    r"sklearn\..*\.(RandomForest\w+|ExtraTrees\w+|IsolationForest|\w*KMeans|MLP\w+|SGD\w+|GaussianMixture|TSNE)"
    r"|sklearn\.datasets\.make_\w+|networkx\.(.*random.*|.*(barabasi_albert|erdos_renyi|watts_strogatz)_graph)"
)
"""These use chance, unless they are given `random_state` or `seed`."""
GENERATORS = frozenset({"Random", "RandomState", "default_rng", "Generator", "SeedSequence", "PCG64", "MT19937"})
"""These make a random generator."""

FOLDER_READERS = frozenset({*_FOLDER_READERS, "absolute", "resolve"})
"""These functions and methods ask for the current folder, unless their path is absolute already."""

TENSOR_TYPES = re.compile(r"torch\.\w*Tensor")
"""Given a list, these note it. Given sizes, they hold whatever was in memory."""

KEEP_ORDER = frozenset(
    {"array", "deque", "dict", "enumerate", "extend", "join", "list", "repr", "str", "tensor", "tuple", "zip"}
)
"""What these functions and methods make depends on the order of the items that they are given."""

SET_METHODS = frozenset({"copy", "difference", "intersection", "symmetric_difference", "union"})
"""These methods of a set return another."""

IGNORE_ORDER = frozenset({"all", "any", "frozenset", "len", "max", "min", "set", "sorted"})

LOOK_UP_ITEMS = frozenset({"bool", "copy", "deepcopy", "isinstance", "partial", "type"})
"""These take a set without going through it."""

READERS = frozenset(
    {"enumerate", "len", "list", "max", "min", "print", "range", "sorted", "str", "sum", "tuple", "zip"}
)
"""These functions neither change nor keep a container that they are given."""

READING_METHODS = frozenset({"copy", "count", "get", "index", "items", "keys", "values"})

SEEDERS = re.compile(r"(manual_|set_|set_random_)?seed(_all|_everything)?")
"""Libraries and users alike give these names to a function that seeds the random generators."""

IMPORT_STEERERS = re.compile(r"os\.(chdir|environ\.(setdefault|update))|matplotlib\.use|dotenv\.load_dotenv|pip\..+")
"""After a call of one of these, an import may find another module, or the module may set itself up otherwise."""

ANY_TIME_SETTINGS = re.compile(r"warnings\.\w+|torch\.backends\.cudnn\.benchmark|PIL\.ImageFile\.LOAD_TRUNCATED_IMAGES")
"""Making these calls and assignments earlier changes no result."""

CHILD_FLAGS = ("os.environ", "os.getenv")
"""A program may tell its children from itself by what it reads from one of these."""
PLATFORM_QUESTIONS = ("os.name", "os.uname", "platform.", "sys.platform")

IN_MEMORY_LIBRARIES = frozenset(
    {"numpy", "pandas", "polars", "scipy", "torch", "jax", "xarray", "sklearn", "networkx", "faiss", "PIL", "cv2"}
    | {"transformers", "tokenizers", "datasets", "matplotlib", "nltk", "sortedcontainers", "bidict"}
    | {"addict", "box", "easydict", "hydra", "ml_collections", "munch", "omegaconf", "yacs"}
    | {"orjson", "ruamel", "toml", "tomli", "ujson", "yaml"}
)
"""The objects of these packages keep their items in the process, as do most of the standard library's."""
OUTSIDE_STORES = ("dbm.", "mailbox.", "mmap.", "shelve.", "numpy.memmap", "numpy.lib.format.open_memmap")
"""These are the exceptions: their items are in a file."""

TEXT_MAKERS = frozenset(
    {"format", "lower", "replace", "strftime", "strip", "upper", "getcwd", "with_name", "with_suffix"}
)
"""What a function or method with this last word returns cannot be changed."""

PLAIN_DATA_LIBRARIES = ("json.", "os.", "random.")
PLAIN_DATA_MAKERS = frozenset(
    {"bool", "cpu_count", "device", "device_count", "float", "getenv", "getpid", "input", "int", "join", "len"}
    | {"loads", "mkdtemp", "parse_args", "parse_known_args", "read", "read_text", "safe_load", "str", "time"}
)
"""A function or method with this last word returns no tensor, whatever it is given."""


@cache
def function_effect(name: str) -> Effect | None:
    """Returns the effect of calling the library function with this dotted name, or None if it is not listed."""
    for pattern, effect in _call_patterns():
        if pattern.fullmatch(name):
            return effect
    return None


def method_effect(word: str) -> Effect | None:
    """Returns the effect of calling a method of this name on an unknown object, or None if it is not listed."""
    for words, effect in _METHODS:
        if word in words:
            return effect
    return None


def value_effect(name: str) -> Effect:
    """Returns the effect of reading the library variable with this dotted name."""
    for names, effect in _VALUES:
        if name in names:
            return effect
    return Effect.NONE


@cache
def _call_patterns() -> list[tuple[re.Pattern[str], Effect]]:
    """Compiles the table on first use, since most runs never ask for an effect."""
    return [(re.compile("|".join(map(_as_regex, names))), effect) for names, effect in _CALLS]


def _as_regex(name: str) -> str:
    regex = name.replace(".", r"\.").replace("*", r"\w*")
    return regex.replace(r"\w*\w*\.", r"(?:\w+\.)*")
