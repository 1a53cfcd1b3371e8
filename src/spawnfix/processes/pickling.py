"""What pickle meets on the way to a child, and which of it cannot make the trip."""

import ast
from collections.abc import Iterable, Iterator

from spawnfix.old import (
    callers,
    contents,
    lineage,
    methods,
    origins,
    program_of,
    qualified_name,
    resolve_across_imports,
)
from spawnfix.processes.launches import Run
from spawnfix.processes.primitives import lock_made
from spawnfix.semantics.contents import Item
from spawnfix.syntax.closures import is_local
from spawnfix.syntax.flow import Moment, resolve
from spawnfix.syntax.functions import class_of_self, is_generator, returned
from spawnfix.syntax.nodes import (
    Code,
    Function,
    ancestors,
    arguments,
    called_name,
    end,
    function_of,
    inside,
    parent,
    source_of,
    start,
)
from spawnfix.syntax.scopes import parameters

_UNPICKLABLE = {
    "an open file": "open io.open gzip.open bz2.open lzma.open codecs.open tarfile.open zipfile.ZipFile h5py.File "
    "tempfile.TemporaryFile tempfile.NamedTemporaryFile mmap.mmap shelve.open csv.reader csv.writer csv.DictWriter",
    "a connection": "sqlite3.connect psycopg2.connect psycopg.connect pymysql.connect duckdb.connect lmdb.open "
    "pymongo.MongoClient sqlalchemy.create_engine redis.Redis boto3.client",
    "a thread lock": "threading.Lock threading.RLock threading.Event threading.Condition threading.Semaphore "
    "threading.BoundedSemaphore threading.Barrier",
    "a thread queue": "queue.Queue queue.LifoQueue queue.PriorityQueue queue.SimpleQueue",
    "a thread or a process": "threading.Thread threading.local subprocess.Popen",
    "a pool": "multiprocessing.Pool torch.multiprocessing.Pool multiprocessing.dummy.Pool multiprocessing.pool.Pool "
    "multiprocessing.pool.ThreadPool",
    "an executor": "concurrent.futures.ThreadPoolExecutor concurrent.futures.ProcessPoolExecutor",
    "a manager": "multiprocessing.Manager torch.multiprocessing.Manager",
    "a SummaryWriter": "torch.utils.tensorboard.SummaryWriter",
    "a progress bar": "tqdm.tqdm tqdm.auto.tqdm tqdm.notebook.tqdm",
    "a view of another object": "memoryview types.MappingProxyType weakref.ref",
    "a video stream": "cv2.VideoCapture cv2.VideoWriter",
}
_KINDS = {name: kind for kind, names in _UNPICKLABLE.items() for name in names.split()}
# The first read an iterable to its end and let it go; the second pass it on to whatever they are given to.
_COLLECTORS = frozenset({"dict", "Counter", "OrderedDict", "defaultdict", "deque", "DataFrame", "Series"})
_ADAPTERS = frozenset({"zip", "enumerate", "map", "filter", "iter", "tqdm"})
_XLA_WRAPPERS = ("MpModelWrapper", "MpSerialExecutor")
_OWN_PICKLING = ("__getstate__", "__reduce__", "__reduce_ex__")


def sent_by(run: Run) -> list[Item]:
    """All that is sure to be pickled, with the workers that are taken from a table."""
    items = set(run.sent.certain)
    for origin in (origin for function in run.send.functions for origin in origins(function, run.at)):
        if isinstance(origin, Code):
            items.add(origin)
        elif table := _table_behind(origin):
            items |= {item for item in contents([table], run.at).certain if isinstance(item, Code)}
    return pickled(items, run.at, seen_from=run.send.call)


def sent_back(run: Run) -> list[Code]:
    """The local code in a task's result, where that is the code itself, a `defaultdict` with it, or a tuple of such."""
    workers = run.workers if run.send.call is not run.send.launch.call else []
    plain = [w for w in workers if isinstance(w, Function) and not w.decorator_list]
    pending: list[ast.AST] = [value for worker in plain for value in returned(worker)]
    found: list[Item] = []
    for value in pending:
        for origin in (origin for origin in origins(value, run.at) if origin is value or origin not in pending):
            if isinstance(origin, ast.Tuple):
                pending += [element for element in origin.elts if element not in pending]
            elif isinstance(origin, ast.Call) and qualified_name(origin.func) == "collections.defaultdict":
                is_kept = not program_of(origin).mentions("default_factory")
                pending += [factory for factory in origin.args[:1] if is_kept and factory not in pending]
            elif isinstance(origin, Code) and not has_wraps(origin):
                found.append(origin)
    return local_code(dict.fromkeys(found))


def _table_behind(value: ast.AST) -> ast.expr | None:
    """`table` in `table[key]`, or for the variable of a loop over its values or items."""
    if isinstance(value, ast.Subscript):
        return None if isinstance(value.slice, ast.Constant) and isinstance(value.slice.value, str) else value.value
    holder = parent(value)
    match getattr(parent(holder) if isinstance(holder, ast.Tuple) else holder, "iter", None):
        case ast.Call(func=ast.Attribute(value=table, attr="values" | "items")) if isinstance(value, ast.Name):
            return table
    return None


def pickled(items: Iterable[Item], at: Moment, *, seen_from: ast.AST) -> list[Item]:
    """The items, with what their instances keep in attributes, and without what a class leaves out of its pickle."""
    found = dict.fromkeys(items)
    pending = list(found)
    hidden: set[Item] = set()
    while pending:
        item = pending.pop()
        for class_ in _classes_made(item, at, seen_from):
            if any(methods(class_, name) for name in _OWN_PICKLING):
                hidden |= contents(arguments(item), at).possible if isinstance(item, ast.Call) else set()
                continue
            new = [kept for kept in _kept_by(item, class_, at) if kept not in found]
            found.update(dict.fromkeys(new))
            pending += new
    return sorted(found.keys() - hidden, key=lambda item: (source_of(item).path, start(item), end(item)))


def _classes_made(item: Item, at: Moment, seen_from: ast.AST) -> list[ast.ClassDef]:
    if isinstance(item, ast.Call):
        return [b.node for b in resolve_across_imports(item.func, at) if isinstance(b.node, ast.ClassDef)]
    return [item] if isinstance(item, ast.ClassDef) and inside(seen_from, item) else []


def _kept_by(instance: Item, class_: ast.ClassDef, at: Moment) -> set[Item]:
    """A call shows its own arguments, so those of the class's other callers do not count."""
    values = list(_attributes(class_))
    kept = set(contents(values, at).certain)
    if isinstance(instance, ast.Call):
        names = [node for value in values for node in ast.walk(value) if isinstance(node, ast.Name)]
        passed = [n for n in names if any(b.kind == "parameter" and not class_of_self(b) for b in resolve(n))]
        kept -= {item for item in contents(passed, at).possible if not any(inside(item, c) for c in lineage(class_))}
    return kept


def _attributes(class_: ast.ClassDef) -> Iterator[ast.expr]:
    """What the constructors assign to `self`."""
    for init in (init for base in lineage(class_) for init in methods(base, "__init__")):
        for node in ast.walk(init):
            match node:
                case ast.Assign(targets=[ast.Attribute(value=ast.Name() as owner)]) if any(
                    map(class_of_self, resolve(owner))
                ):
                    yield node.value


def local_code(items: Iterable[Item]) -> list[Code]:
    """The lambdas, nested functions and local classes among them."""
    return [item for item in items if isinstance(item, Code) and is_local(item) and not _is_used_up(item)]


def _is_used_up(code: Code) -> bool:
    holder = parent(code)
    if isinstance(holder, ast.Call) and qualified_name(holder.func) in ("map", "filter"):
        return True
    if _is_only_applied(code):
        return True
    return any(qualified_name(call.func).startswith(("cloudpickle.", "dill.")) for call in _calls_around(code)) or (
        has_wraps(code) and _replaces_what_it_wraps(code)
    )


def _is_only_applied(code: Code) -> bool:
    """Whether a factory returns it, and is only used as in `retry(3)(work)`, which sends what the code returns."""
    factory = function_of(code)
    if not isinstance(factory, Function) or [o for v in returned(factory) for o in origins(v)] != [code]:
        return False
    calls = callers(factory)
    return bool(calls) and all(getattr(parent(call), "func", None) is call for call in calls)


def _calls_around(node: ast.AST) -> list[ast.Call]:
    return [outer for outer in ancestors(node) if isinstance(outer, ast.Call)]


def _replaces_what_it_wraps(wrapper: Code) -> bool:
    """As after `work = timed(work)`, when the wrapper is found under the name that it copied."""
    maker, calls = function_of(wrapper), program_of(wrapper).index.calls
    factory = function_of(maker) if maker else None
    made = [parent(call) for call in calls.get(getattr(factory, "name", ""), ())]  # as in `retry(3)(work)`
    for call in (*calls.get(getattr(maker, "name", ""), ()), *(c for c in made if isinstance(c, ast.Call))):
        match parent(call), call.args:
            case ast.Assign(targets=[ast.Name(id=target)]), [ast.Name(id=wrapped)] if target == wrapped:
                return True
    return False


def has_wraps(code: Code) -> bool:
    return any(is_wraps(decorator) for decorator in getattr(code, "decorator_list", ()))


def is_wraps(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and called_name(node) == "wraps"


def what_cannot_travel(items: Iterable[Item], at: Moment, *, seen_from: ast.AST) -> tuple[Item, str] | None:
    """The first thing that no pickler can send, among the items or inside them, and what it is in words."""
    found = ((item, _never_pickled(item, at)) for item in pickled(items, at, seen_from=seen_from))
    return next(((item, words) for item, words in found if words), None)


def needs_cloudpickle(items: Iterable[Item], at: Moment, *, seen_from: ast.AST) -> Item | None:
    """The first lambda, local definition or module, among the items or inside them."""
    for item in pickled(items, at, seen_from=seen_from):
        is_module = isinstance(item, ast.Call) and qualified_name(item.func) in (
            "importlib.import_module",
            "__import__",
        )
        if is_module or (isinstance(item, Code) and is_local(item)):
            return item
    return None


def obstacle(item: Item, run: Run) -> str | None:
    """What the item is, in words, if it cannot be pickled for this run's children."""
    send = run.send
    is_queued = send.call is not send.launch.call or send.launch.launcher.pickles_under_fork
    return (inherited_only(item) if is_queued and isinstance(item, ast.Call) else None) or _never_pickled(item, run.at)


def _never_pickled(item: Item, at: Moment) -> str | None:
    if isinstance(item, Code) or _is_collected(item):
        return None
    if isinstance(item, ast.GeneratorExp):
        return "a generator"
    called = [binding.node for binding in resolve_across_imports(item.func, at)]
    if any(isinstance(f, Function) and is_generator(f) and not f.decorator_list for f in called):
        return "a generator"
    return _KINDS.get(qualified_name(item.func))


def _is_collected(iterable: ast.expr) -> bool:
    """As the generator in `Counter(word for word in text)`."""
    call = parent(iterable)
    if not isinstance(call, ast.Call) or iterable not in call.args:
        return False
    word = qualified_name(call.func).rpartition(".")[2]
    return word in _COLLECTORS or (word in _ADAPTERS and _is_collected(call))


def inherited_only(call: ast.Call) -> str | None:
    """Names an object that can go to a process as it starts, but not through a pool's queue."""
    module, _, name = qualified_name(call.func).rpartition(".")
    if name in _XLA_WRAPPERS and module.startswith("torch_xla"):
        return f"an {name}"
    return f"a multiprocessing {word}" if (word := lock_made(call)) else None


def bare_wrappers(function: Function, at: Moment) -> Iterator[tuple[Function | ast.Lambda, str]]:
    """The wrappers without `functools.wraps` that the function's decorators return, each with what it wraps."""
    for written in function.decorator_list:
        for decorator in origins(written, at):
            if not isinstance(decorator, Function) or not parameters(decorator) or _copies_names(decorator):
                continue
            is_method = isinstance(parent(decorator), ast.ClassDef)
            wrapped = parameters(decorator)[-1 if is_method else 0].arg
            for wrapper in (origin for value in returned(decorator) for origin in origins(value, at)):
                if isinstance(wrapper, Function | ast.Lambda) and function_of(wrapper) is decorator:
                    reads = program_of(wrapper).index.reads_in[wrapper]
                    if any(read.id == wrapped for read in reads):
                        yield wrapper, wrapped


def _copies_names(decorator: Function) -> bool:
    return any(
        (isinstance(node, ast.Call) and called_name(node) in ("wraps", "update_wrapper"))
        or (isinstance(node, ast.Attribute) and node.attr == "__qualname__" and isinstance(node.ctx, ast.Store))
        for node in ast.walk(decorator)
    )
