"""What holds for every child that starts afresh, whichever strategy brings it the code."""

import ast
from collections.abc import Iterator

from spawnfix.analysis.contents import Contents, contents, is_generator
from spawnfix.analysis.flow import live
from spawnfix.analysis.launchers import MULTIPROCESSING
from spawnfix.analysis.launches import Launch, Run
from spawnfix.analysis.names import bindings_behind, qualified
from spawnfix.analysis.start_methods import default_method
from spawnfix.analysis.tree import (
    Code,
    Function,
    argument,
    arguments,
    called_name,
    function_of,
    has_magic,
    name_of,
    program_of,
    root_name,
    start,
    text,
)
from spawnfix.analysis.values import constant, methods
from spawnfix.codemods.worker_in_main.blockers import BlockedError, Reason
from spawnfix.codemods.worker_in_main.handover import handed_over
from spawnfix.codemods.worker_in_main.stranded import (
    Stranded,
    defined_name,
    definitions_needed,
    is_lent,
    variables_sent,
)
from spawnfix.documents.edits import Edit
from spawnfix.documents.syntax import MagicCall
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import replace
from spawnfix.editing.style import literal

_UNPICKLABLE = {
    "an open file": "open io.open gzip.open bz2.open lzma.open codecs.open tarfile.open zipfile.ZipFile h5py.File "
    "tempfile.TemporaryFile tempfile.NamedTemporaryFile mmap.mmap shelve.open csv.reader csv.writer csv.DictWriter",
    "a live connection": "sqlite3.connect psycopg2.connect psycopg.connect pymysql.connect duckdb.connect lmdb.open "
    "pymongo.MongoClient sqlalchemy.create_engine redis.Redis boto3.client",
    "a thread lock": "threading.Lock threading.RLock threading.Event threading.Condition threading.Semaphore "
    "threading.Barrier queue.Queue",
    "a thread or a process": "threading.Thread threading.local subprocess.Popen multiprocessing.Pool "
    "multiprocessing.Manager concurrent.futures.ThreadPoolExecutor concurrent.futures.ProcessPoolExecutor "
    "torch.utils.tensorboard.SummaryWriter",
    "a progress bar": "tqdm.tqdm tqdm.auto.tqdm tqdm.notebook.tqdm",
    "a video stream": "cv2.VideoCapture cv2.VideoWriter",
}
_KINDS = {name: kind for kind, names in _UNPICKLABLE.items() for name in names.split()}
_LOCKING = {"Queue", "SimpleQueue", "JoinableQueue", "Lock", "RLock", "Semaphore", "BoundedSemaphore", "Event"}
_LOCKING |= {"Condition", "Barrier", "Value", "Array"}


def check_travel(stranded: Stranded) -> None:
    """Raises BlockedError if only a fork can give the children what they need."""
    for run in stranded.launch.runs:
        for found in run.reaches:
            for code in found.code:
                if program_of(code).in_kernel and has_magic(code):
                    line = next((node for node in ast.walk(code) if isinstance(node, MagicCall)), code)
                    raise BlockedError(Reason.IPYTHON, line, name_of(code))
        for binding, held in variables_sent(run):
            if kind := _unpicklable(held) or _shared_view(binding.value):
                raise BlockedError(Reason.UNPICKLABLE, binding.node, binding.name, kind)
        for value in _arguments(run):
            if not run.send.launch.takes_iterables(run.send) and (kind := _unpicklable(contents([value], run.at))):
                raise BlockedError(Reason.UNPICKLABLE, value, text(value).partition("\n")[0], kind)
        _check_pool_order(run)


def _arguments(run: Run) -> list[ast.expr]:
    values = [*run.send.functions, *run.send.data]
    return [part for value in values for part in (value.elts if isinstance(value, ast.Tuple) else [value])]


def _unpicklable(held: Contents, depth: int = 0) -> str | None:
    for item in sorted(held.certain, key=start):
        if isinstance(item, ast.GeneratorExp):
            return "a generator"
        if not isinstance(item, ast.Call):
            continue
        if kind := _KINDS.get(qualified(item.func)):
            return kind
        for made in (binding.node for binding in bindings_behind(item.func)):
            if isinstance(made, Function) and is_generator(made) and not made.decorator_list:
                return "a generator"
            if isinstance(made, ast.ClassDef) and depth < 2 and (kind := _unpicklable(_attributes(made), depth + 1)):
                return kind
    return None


def _shared_view(value: ast.expr | None) -> str | None:
    """Such an array can be pickled, but as a copy: what the children write to it would be lost."""
    for call in (node for node in ast.walk(value) if isinstance(node, ast.Call)) if value else ():
        name = qualified(call.func)
        if name == "numpy.memmap" and constant(argument(call, "mode", 2)) not in ("r", "c"):
            return "a writable memory map"
        if name in ("numpy.frombuffer", "numpy.ndarray", "numpy.ctypeslib.as_array", "torch.frombuffer"):
            made = contents(arguments(call), None).possible
            if any(isinstance(item, ast.Call) and "multiprocessing" in qualified(item.func) for item in made):
                return "a view of shared memory"
    return None


def holds_local_code(held: Contents) -> bool:
    """Whether only cloudpickle can send it: it holds a lambda, a nested function or a module."""
    calls = [item for item in held.certain if isinstance(item, ast.Call)]
    classes = [b.node for call in calls for b in bindings_behind(call.func) if isinstance(b.node, ast.ClassDef)]
    items = held.certain.union(*(_attributes(class_).certain for class_ in classes))
    return any(
        isinstance(item, ast.Lambda)
        or (isinstance(item, Code) and function_of(item) is not None)
        or (isinstance(item, ast.Call) and qualified(item.func) in ("importlib.import_module", "__import__"))
        for item in items
    )


def _attributes(class_: ast.ClassDef) -> Contents:
    """What every instance is given by `__init__`, unless the class says how it is pickled."""
    if any(methods(class_, hook) for hook in ("__getstate__", "__reduce__", "__reduce_ex__")):
        return Contents()
    assigned = [s for init in methods(class_, "__init__") for s in init.body if isinstance(s, ast.Assign)]
    values = [s.value for s in assigned if isinstance(s.targets[0], ast.Attribute)]
    values = [value for value in values if isinstance(value, ast.Call | ast.Lambda)]
    return contents(values, None)


def _check_pool_order(run: Run) -> None:
    started = run.starts[0]
    if run.send.launch.launcher.family != "pool" or started is run.at:
        return
    scope = program_of(run.send.call).index.globals
    needed = [(defined_name(d), d) for d in definitions_needed(run)] + [
        (b.name, b.node) for b, _ in variables_sent(run)
    ]
    for name, node in needed:
        if start(node) > start(started) and not live(scope, name, started):
            raise BlockedError(Reason.POOL_FIRST, node, name)


def locks_sent(launch: Launch) -> Iterator[ast.Call]:
    """The calls that make the queues, locks and shared values which go to the children."""
    for run in launch.runs:
        for held in (run.sent, *(value for _, value in variables_sent(run))):
            for item in sorted(held.possible, key=start):
                if isinstance(item, ast.Call) and called_name(item) in _LOCKING:
                    yield item


def match_contexts(launch: Launch) -> list[Edit]:
    """A lock of the fork context cannot go to a spawned process, so such locks are made by the launch's context."""
    program = program_of(launch.call)
    edits: list[Edit] = []
    for call in dict.fromkeys(locks_sent(launch)):
        module, _, word = qualified(call.func).rpartition(".")
        is_own = program_of(call) is program and not launch.reaches(call) and root_name(call.func)
        if is_own and module in MULTIPROCESSING and default_method(program, call).name == "fork":
            getter, imports = refer_to(f"{module}.get_context", call, statement=f"import {module}")
            edits += [*imports, replace(call.func, f"{getter}({literal(program, launch.method)}).{word}")]
    return edits


def check_modules_served(stranded: Stranded) -> None:
    """Code that is in a module already sees the module's names, even when it is forked or the rest goes by value."""
    notebook = program_of(stranded.call)
    for run in stranded.launch.runs:
        given = handed_over(run)
        for read in (read for found in run.reaches for read in found.reads):
            if is_lent(read, notebook) and read.name.id not in given:
                detail = "a name of the notebook that cannot move"
                raise BlockedError(Reason.UNKNOWN, read.bindings[0].node, read.name.id, detail)
