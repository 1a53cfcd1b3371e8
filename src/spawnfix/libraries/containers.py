"""What library calls do with the objects that they are given. Unless it says otherwise, a table holds last words."""

ADDERS = frozenset({"append", "appendleft", "extend", "extendleft", "insert", "add", "update", "setdefault"})
"""These methods keep what they are given."""
MERGERS = frozenset({"extend", "extendleft", "update"})
"""These adders keep the items of what they are given."""
COLLECTORS = frozenset({"append", "add", "extend"})
"""These adders do the same whatever the container holds already."""
KEEPERS = frozenset(
    {"set_transform", "add_module", "register_forward_hook", "register_forward_pre_hook", "register_full_backward_hook"}
)
"""These methods keep what they are given, but not as an item."""

MUTATORS = ADDERS | {
    *("pop", "popitem", "popleft", "remove", "discard", "clear", "sort", "reverse", "rotate", "move_to_end"),
    *("difference_update", "intersection_update", "symmetric_difference_update"),
}
"""These methods change one of Python's containers in place."""
FILLERS = frozenset(
    {"update", "fit", "fit_transform", "load_state_dict", "read", "read_dict", "fill", "extend"}
    | {"merge_from_file", "merge_from_list", "add_tokens", "add_special_tokens"}
    | {"read_string", "read_file", "seed", "manual_seed", "setstate"}
)
"""These methods give an object a state that need not depend on the one it had."""
CHANGERS = MUTATORS | FILLERS | {"add_argument", "set_defaults", "eval", "share_memory", "register"}
"""These methods change their object. So does one whose name ends in `_`, as in torch."""
CHANGE_FIRST_ARGUMENT = frozenset(
    {"next", "delattr", "random.shuffle", "bisect.insort", "bisect.insort_left", "bisect.insort_right"}
    | {"heapq.heapify", "heapq.heappush", "heapq.heappop", "heapq.heappushpop", "heapq.heapreplace"}
    | {"numpy.random.shuffle", "numpy.copyto", "numpy.fill_diagonal", "numpy.place", "numpy.put", "numpy.putmask"}
)
"""These are dotted names."""
INSERTERS = frozenset({"heapq.heappush", "heapq.heappushpop", "heapq.heapreplace", "bisect.insort"})
"""These dotted names put their second argument into their first."""
PICKERS = frozenset({"heapq.heappop", "heapq.heappushpop", "heapq.heapreplace", "random.choice"})
"""These dotted names return an item of their first argument."""
SHUFFLE = "shuffle"
"""Every random generator has a method of this name, which changes its argument."""
FILLED_KEYWORDS = ("out", "namespace")
"""A library writes its result into what it is given under one of these keywords."""
ONLY_LOOK = frozenset(
    {"print", "pprint", "info", "debug", "dump", "save", "spawn", "start_processes", "map", "starmap", "submit", "put"}
)
"""These leave their arguments as they are."""
REPORTERS = ONLY_LOOK | {
    *("warning", "error", "exception", "critical", "log", "init", "write", "writerow", "writerows", "flush", "show"),
    *("plot", "imshow", "savefig", "savez", "savetxt", "to_csv", "to_json", "to_parquet", "save_pretrained"),
    *("print_help", "summary", "mkdir", "makedirs", "start", "join", "wait", "acquire", "release"),
}
"""These change neither their object nor their arguments in a way that a child would miss."""

PLAIN_RESULTS = frozenset(
    {"len", "int", "float", "str", "bool", "repr", "range", "round", "isinstance", "print", "any", "all", "hash", "id"}
    | {"item", "tolist", "numpy", "read", "readlines", "format", "join", "split", "fetchall", "fetchone", "state_dict"}
)
"""The results of these hold none of the program's objects."""
CONSUMERS = frozenset(
    {"sorted", "min", "max", "sum", "list", "tuple", "set", "next", "reduce", "apply", "applymap", "progress_apply"}
    | {"map", "starmap", "imap", "imap_unordered", "map_async", "starmap_async", "apply_async", "submit", "filter"}
    | {"process_map", "thread_map"}
)
"""The results of these hold what an argument returns or yields, and not the argument itself."""
WRAPPERS = frozenset(
    {"dict", "defaultdict", "deque", "partial", "deepcopy", "copy", "zip", "enumerate", "iter", "tqdm", "prepare"}
    | {"random_split", "with_transform", "to", "cuda", "cpu", "train", "eval", "share_memory", "cursor", "cycle"}
    | {"values", "manual_seed", "begin"}
)
"""The results of these hold their arguments, and the object that they are called on."""
COPIERS = frozenset({"dict", "Counter", "OrderedDict", "defaultdict", "deque", "DataFrame", "Series"})
"""These copy the items out of an iterable or a mapping that they are given by position, and let it go."""
SORTERS = frozenset({"sorted", "sort", "min", "max", "nlargest", "nsmallest", "sort_values", "sort_index"})
"""These call their `key` at once, and keep neither it nor what it returns."""
LIVE_VIEWS = frozenset({"ChainMap", "MappingProxyType"})
"""What these make shows each later change of the dicts that they are given."""
VIEWS = frozenset({"keys", "values", "items"})
"""These methods of a dict return a view of it."""
OWN_PICKLERS = frozenset({"CloudpickleWrapper", "CloudPickleWrapper"})
"""These classes send what they are given by value."""
SPLITTERS = frozenset({"random_split", "prepare"})
"""Each item of the results of these holds their arguments."""
KEEP_ONLY_FIRST = {"random_split": "dataset"}
"""These keep only their first argument, which has this name."""

SAME_ITEMS = frozenset(
    {"list", "tuple", "iter", "collections.deque", "copy.copy", "copy.deepcopy"}
    | {"tqdm.tqdm", "tqdm.auto.tqdm", "tqdm.notebook.tqdm", "tqdm.autonotebook.tqdm", "tqdm.tqdm_notebook"}
)
"""These dotted names give the items of their first argument, in the same order."""
SOME_ITEMS = frozenset({"sorted", "reversed", "set", "frozenset", "itertools.cycle", "itertools.islice"})
"""These dotted names give items of their first argument, in another order or number."""
NAMESPACES = frozenset({"types.SimpleNamespace", "argparse.Namespace"})
ENUM_FACTORIES = frozenset({"enum.Enum", "enum.IntEnum", "enum.StrEnum", "enum.Flag", "enum.IntFlag"})
CLASS_FACTORIES = ENUM_FACTORIES | {"collections.namedtuple", "typing.NamedTuple", "dataclasses.make_dataclass"}
ITERATORS = ("iter", "list", "fit", "validate", "test", "predict")
"""These iterate what they are given."""
PASS_ITEMS_ON = frozenset({"enumerate", "zip", "tqdm", "islice", "cycle", "chain", "prepare"})
"""Iterating the results of these iterates their arguments."""

ITERATOR_MAKERS = frozenset({"iter", "map", "filter", "zip", "enumerate", "reversed", "reader", "DictReader"})
"""A loop uses up what these make."""
STREAM_MAKERS = frozenset(
    {"open", "glob", "iglob", "rglob", "iterdir", "scandir", "walk", "finditer", "iterrows", "itertuples"}
)
"""So it does with these, which read as it goes. `glob.glob` is the exception, and gives a list."""
WITH_KNOWN_CHANGERS = frozenset(
    {"numpy", "pandas", "torch", "sklearn", "transformers", "datasets", "multiprocessing", "concurrent", "threading"}
    | {"argparse", "collections", "datetime", "json", "logging", "os", "pathlib", "random", "re", "time", "yaml"}
)
"""The tables above name the methods that change the objects of these packages. Of any other, each method may."""
ELEMENTWISE = {
    **dict.fromkeys(("abs", "exp", "log", "log1p", "negative", "sqrt", "square"), 1),
    **dict.fromkeys(("add", "divide", "maximum", "minimum", "multiply", "power", "subtract"), 2),
    "clip": 3,
}
"""These functions of NumPy take this many inputs, and write to an array that follows those."""

ARRAY_PACKAGES = ("numpy.", "torch.")
"""A loop over what their functions make may get views, which `+=` changes in place."""


def is_changer(word: str) -> bool:
    """Tells whether a method of this name changes its object."""
    return word in CHANGERS or (word.endswith("_") and not word.startswith("_"))
