"""The APIs that start processes, one row each."""

from dataclasses import dataclass
from typing import Literal

Parameter = tuple[str | None, int | None]
"""A keyword and a position; either may be missing."""

Family = Literal["torch", "xla", "accelerate", "process", "pool", "executor", "loader", "map"]


@dataclass(frozen=True)
class Launcher:
    label: str
    family: Family
    functions: tuple[Parameter, ...]
    """The arguments that the children call; the worker comes first."""
    data: tuple[Parameter, ...]
    """The other arguments that go to the children."""
    symptom: str
    """What the parent sees when a child cannot find its worker."""
    method: str | None = None
    """Its own default start method; None if it follows multiprocessing's."""
    method_argument: Parameter | None = None
    """Takes a start method or a context."""
    count: Parameter | None = None
    """Takes the number of processes."""
    pickles_under_fork: bool = False
    """Whether its own arguments are pickled even for a forked child. The tasks of a pool always are."""

    @property
    def passes_rank(self) -> bool:
        """Whether the worker gets its process's index before the launch's own arguments."""
        return self.family in ("torch", "xla")


_EXITED = "`process 0 terminated with exit code 1`"
_BROKEN = "`BrokenProcessPool`"
_FN: tuple[Parameter, ...] = (("fn", 0),)
_ARGS: tuple[Parameter, ...] = (("args", 1),)

SPAWN = Launcher("mp.spawn", "torch", _FN, _ARGS, _EXITED, "spawn", None, ("nprocs", 2))
START_PROCESSES = Launcher("start_processes", "torch", _FN, _ARGS, _EXITED, "spawn", ("start_method", 5), ("nprocs", 2))
XMP_SPAWN = Launcher("xmp.spawn", "xla", _FN, _ARGS, _BROKEN, "spawn", ("start_method", 5), ("nprocs", 2), True)
XLA_LAUNCH = Launcher("torch_xla.launch", "xla", _FN, _ARGS, _BROKEN, "spawn", ("start_method", 2), None, True)
NOTEBOOK_LAUNCHER = Launcher(
    "notebook_launcher", "accelerate", (("function", 0),), _ARGS, _EXITED, "fork", None, ("num_processes", 2)
)
PROCESS = Launcher("Process", "process", (("target", 1),), (("args", 3), ("kwargs", 4)), "only an `exitcode` of 1")
POOL = Launcher("Pool", "pool", (("initializer", 1),), (("initargs", 2),), "a hang", None, ("context", 4))
EXECUTOR = Launcher(
    "ProcessPoolExecutor", "executor", (("initializer", 2),), (("initargs", 3),), _BROKEN, None, ("mp_context", 1)
)
LOADER = Launcher(
    "DataLoader",
    "loader",
    (("collate_fn", 6), ("worker_init_fn", 10)),
    (("dataset", 0),),
    "`DataLoader worker exited unexpectedly`",
    method_argument=("multiprocessing_context", 11),
    count=("num_workers", 5),
)
PROCESS_MAP = Launcher("process_map", "map", _FN, ((None, 1), (None, 2), (None, 3)), _BROKEN, pickles_under_fork=True)

LAUNCHERS = {
    "torch.multiprocessing.spawn": SPAWN,
    "torch.multiprocessing.spawn.spawn": SPAWN,
    "torch.multiprocessing.start_processes": START_PROCESSES,
    "torch.multiprocessing.spawn.start_processes": START_PROCESSES,
    "torch_xla.distributed.xla_multiprocessing.spawn": XMP_SPAWN,
    "torch_xla.launch": XLA_LAUNCH,
    "accelerate.notebook_launcher": NOTEBOOK_LAUNCHER,
    "accelerate.launchers.notebook_launcher": NOTEBOOK_LAUNCHER,
    "multiprocessing.Process": PROCESS,
    "multiprocessing.context.Process": PROCESS,
    "torch.multiprocessing.Process": PROCESS,
    "multiprocessing.Pool": POOL,
    "multiprocessing.pool.Pool": POOL,
    "torch.multiprocessing.Pool": POOL,
    "torch.multiprocessing.pool.Pool": POOL,
    "concurrent.futures.ProcessPoolExecutor": EXECUTOR,
    "concurrent.futures.process.ProcessPoolExecutor": EXECUTOR,
    "torch.utils.data.DataLoader": LOADER,
    "torch.utils.data.dataloader.DataLoader": LOADER,
    "tqdm.contrib.concurrent.process_map": PROCESS_MAP,
}
BASE_CLASSES = {
    f"multiprocessing.managers.{name}": Launcher("a manager", "process", (), (), "`EOFError`")
    for name in ("BaseManager", "SyncManager")
}
"""These launch only through a subclass."""
ON_CONTEXT = {"Process": PROCESS, "Pool": POOL}
"""The launchers that are also attributes of `get_context(...)`."""

TASK_METHODS = {
    "pool": ("map", "imap", "imap_unordered", "starmap", "apply", "map_async", "starmap_async", "apply_async"),
    "executor": ("submit", "map"),
}
STAY_IN_PARENT = frozenset({"callback", "error_callback", "chunksize", "timeout"})

MULTIPROCESSING = ("multiprocessing", "torch.multiprocessing")
BY_VALUE_LIBRARIES = frozenset({"joblib", "loky", "multiprocess", "pathos", "dask", "ray", "dill", "cloudpickle"})
"""These send the notebook's functions themselves, and need no cure."""
