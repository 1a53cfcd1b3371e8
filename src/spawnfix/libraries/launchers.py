"""The calls that start processes, one row each. To add a launcher, add a row to `LAUNCHERS`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Literal

from spawnfix.libraries.devices import Runtime

Parameter = tuple[str | None, int | None]
"""A parameter's keyword and its position. Either may be missing."""

MULTIPROCESSING = ("multiprocessing", "torch.multiprocessing")
BY_VALUE_LIBRARIES = frozenset({"joblib", "loky", "multiprocess", "pathos", "dask", "ray", "dill", "cloudpickle"})
"""These libraries send a function's code, not its name."""
BY_VALUE_SENDERS = ("delayed", "map", "imap", "starmap", "apply", "apply_async", "submit", "Process", "remote")
"""Their functions and methods with these names are given the code to send."""
CACHED_BY_DATASETS = ("map", "filter", "from_generator")
"""These methods of `datasets` keep their result on disk, under a hash of the function that they are given."""
METHOD_QUESTIONS = frozenset({"get_start_method", "get_context", "_actual_context"})
"""Code finds out through these words which start method is in force."""
SETTLING_CALLS = ("tqdm.tqdm", "tqdm.trange", "tqdm.auto.tqdm", "tqdm.auto.trange", "tqdm.std.tqdm", "tqdm.std.trange")
"""These make a lock of the default context, after which the start method cannot be set."""


class Start(Enum):
    """The event at which a launcher's processes start."""

    CALL = auto()
    METHOD = auto()
    """One of the row's `starting_methods` is called on the result."""
    TASK = auto()
    ITERATION = auto()


class Pickler(Enum):
    """How a launcher sends things to its children."""

    PICKLE = auto()
    """Functions and classes go by name. The rules follow such a launch in full."""
    BY_VALUE = auto()
    """Their code goes along, as with dill and cloudpickle."""
    NOTHING = auto()
    """None of the program's objects is sent."""
    UNSEEN = auto()
    """The library picks what it sends, so the rules about what is sent leave the launch alone."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Handover:
    """Where one call takes its worker and the worker's arguments. All other arguments stay in the parent."""

    functions: tuple[Parameter, ...] = ()
    """The children call these. The worker comes first."""
    arguments: Parameter | None = None
    """This sequence is unpacked into the worker's arguments."""
    keywords: Parameter | None = None
    """This dict is unpacked into the worker's keywords."""
    objects: tuple[Parameter, ...] = ()
    """These are sent whole, and the library calls their methods."""
    iterable: Parameter | None = None
    """The worker is called with each of its items."""
    rest: int | None = None
    """The call's own positional arguments go to the worker, from this position on."""
    maps: bool = False
    """`iterable` or `rest` holds iterables, whose items are sent."""
    unpacks_items: bool = False
    """Each item is a row of arguments, as with `starmap`."""
    passes_keywords: bool = False
    """The call's own keywords go to the worker."""
    rank_name: str | None = None
    """The worker gets its process's number first, and this is the usual name for it."""
    pool: Parameter | None = None
    """A task takes its pool here, if it is not a method of the pool."""

    @property
    def passes_rank(self) -> bool:
        return self.rank_name is not None

    @property
    def data(self) -> tuple[Parameter, ...]:
        """The named parameters that are sent, other than the functions."""
        named = (self.arguments, self.keywords, self.iterable, *self.objects)
        return tuple(parameter for parameter in named if parameter)


@dataclass(frozen=True, kw_only=True, eq=False)
class Launcher(Handover):
    """One way to start processes. As a `Handover`, it describes the call that `names` stands for."""

    label: str
    """Messages call it this."""
    names: tuple[str, ...] = ()
    """These are its dotted names, as they are imported."""
    words: tuple[str, ...] = ()
    """A file in a folder is read only if it holds one of these. By default they are the last parts of `names`."""
    symptom: str = "an error"
    """The parent sees this when a child cannot find its worker."""
    pickling_error: str = "cannot pickle"
    """Pickling the object that the call returns fails with this."""
    pickler: Pickler = Pickler.PICKLE
    sends_all_arguments: bool = False
    """It pickles all that it and its `starting_methods` are given. This serves the verdict of a row that is UNSEEN."""
    registered: tuple[Parameter, ...] = ()
    """It is a manager. Its server gets these arguments of its class's `register`, and all those of `start`."""
    made_class: str | None = None
    """It is a function that starts a manager of this class."""
    pickles_under_fork: bool = False
    """Its own arguments are pickled even for a forked child. A pool's tasks always are."""

    initializer: Parameter | None = None
    """Each child calls this before it does any work. A pool's gets `arguments`, and a loader's the child's number."""

    # How it is recognised, other than by name.
    context_modules: tuple[str, ...] = ()
    """It is also the attribute `label` of these modules' `get_context(...)`."""
    known_by_count: bool = False
    """Any library call that is given the keyword of `count` is this launcher."""
    endings: tuple[str, ...] = ()
    """With `known_by_count`, the name of what is called must also end in one of these."""

    # What makes it active.
    count: Parameter | None = None
    """This takes the number of processes."""
    idle_counts: tuple[int | str | None, ...] = ()
    """With these counts it works in the calling process. None also stands for a count that is left out."""
    idle_flag: Parameter | None = None
    """If this is True, it works in the calling process."""
    idle_strategies: tuple[str, ...] = ()
    """With a strategy whose name starts like one of these, it works in the calling process."""
    finds_tpu: bool = False
    """On a TPU it starts processes whatever its count is."""

    # When its processes start.
    restarts_with: Parameter | None = None
    """Given this, it replaces its processes as they go, so that later ones start with later values."""
    start: Start = Start.CALL
    starting_methods: tuple[str, ...] = ()
    tasks: Mapping[str, Handover] = field(default_factory=dict)
    """These methods give its processes work."""
    is_one_process: bool = False
    """Each call makes one process, so the ranks of a group come from several calls."""
    join: Parameter | None = None
    """If this is False, the call returns while its processes run."""

    # How its start method is chosen and set.
    method: str | None = None
    """This is its own default start method. With None it follows multiprocessing's."""
    forks_on: tuple[str, ...] = ()
    """On these platforms its default is fork rather than `method`."""
    kernel_method: str | None = None
    """In a notebook it uses this start method by default, and refuses any other."""
    method_argument: Parameter | None = None
    method_takes: Literal["name", "context", "strategy"] = "name"
    """A new value for `method_argument` is of this kind."""
    strategies: Mapping[str, str] = field(default_factory=dict)
    """Each start of a strategy's name, or name of its class, stands for this start method."""
    lacks_twin_names: bool = False
    """Some forking strategies have no name here, and must be given as objects."""
    ignored_method: Parameter | None = None
    """It takes a start method here, and does not use it."""
    forking_twin: str | None = None
    """This function of the same module does use the start method."""
    spawns_with: Parameter | None = None
    """Giving this makes it spawn, and rules a fork out."""

    # What its children do.
    runtime: Runtime | None = None
    """Its children always start this runtime, which the parent must then have left alone."""
    device_argument: Parameter | None = None
    """This names the kind of device, and the launcher itself puts the children's work there."""
    other_runtimes: Mapping[object, Runtime | None] = field(default_factory=dict)
    """For these kinds of device, the children start another runtime than `runtime`, or none."""
    device_advice: str = "Move it into the worker, or start the children with spawn."
    prepares_children: bool = False
    """It seeds each child and keeps it to one thread."""
    is_daemonic: bool = False
    """Its children may not start processes of their own."""
    loads_data: bool = False
    """Its children only read samples, for each epoch anew."""
    forms_group: bool = True
    """Its children may meet as ranks on a port that the program chooses."""
    port: Parameter | None = None
    """It takes the ranks' port here, and ignores MASTER_PORT."""
    address: Parameter | None = None
    """It takes the ranks' address here, which is this machine's by default."""
    machine_count: Parameter | None = None
    endpoint: Parameter | None = None
    """If this is given, the ranks meet there, and not at `address` and `port`."""
    torchrun_replaces: bool = False
    """It starts all the ranks of one machine and nothing else, as torchrun does."""
    runs_under_torchrun: bool = False
    """Under torchrun it calls the worker in the calling process."""

    @property
    def calls_worker_once(self) -> bool:
        """Whether each child calls the worker a single time, and then ends."""
        return not (self.tasks or self.maps or self.loads_data)

    def runtime_for(self, device_kind: object) -> Runtime | None:
        return self.other_runtimes.get(device_kind, self.runtime)

    @property
    def search_words(self) -> tuple[str, ...]:
        return self.words or tuple(name.rpartition(".")[2] for name in self.names)


_EXITED = "`process 0 terminated with exit code 1`"
_ALL_BUT_WINDOWS = ("linux", "macos")
_BROKEN = "`BrokenProcessPool`"

_REGISTERED = (("callable", 1), ("proxytype", 2))
_MAP = Handover(functions=(("func", 0),), iterable=("iterable", 1), maps=True)
_STARMAP = replace(_MAP, unpacks_items=True)
_APPLY = Handover(functions=(("func", 0),), arguments=("args", 1), keywords=("kwds", 2))
_POOL_TASKS = {
    **dict.fromkeys(("map", "map_async", "imap", "imap_unordered"), _MAP),
    **dict.fromkeys(("starmap", "starmap_async"), _STARMAP),
    **dict.fromkeys(("apply", "apply_async"), _APPLY),
}
_EXECUTOR_TASKS = {
    "submit": Handover(functions=((None, 0),), rest=1, passes_keywords=True),
    "map": Handover(functions=(("fn", 0),), rest=1, maps=True),
    "run_in_executor": Handover(functions=(("func", 1),), rest=2, pool=("executor", 0)),
}

_START_PROCESSES = Launcher(
    label="start_processes",
    names=("torch.multiprocessing.start_processes", "torch.multiprocessing.spawn.start_processes"),
    symptom=_EXITED,
    functions=(("fn", 0),),
    arguments=("args", 1),
    rank_name="rank",
    count=("nprocs", 2),
    join=("join", 3),
    method="spawn",
    method_argument=("start_method", 5),
    torchrun_replaces=True,
)
_XMP_SPAWN = Launcher(
    label="xmp.spawn",
    names=("torch_xla.distributed.xla_multiprocessing.spawn",),
    words=("torch_xla", "mp.spawn"),
    symptom=_BROKEN,
    pickles_under_fork=True,
    functions=(("fn", 0),),
    arguments=("args", 1),
    rank_name="index",
    count=("nprocs", 2),
    idle_counts=(1,),
    method="spawn",
    method_argument=("start_method", 5),
    runtime="XLA",
)
_PROCESS = Launcher(
    label="Process",
    names=("multiprocessing.Process", "multiprocessing.context.Process", "torch.multiprocessing.Process"),
    words=("multiprocess", "mp.Process", "mp.get_context"),
    symptom="only an `exitcode` of 1",
    context_modules=MULTIPROCESSING,
    functions=(("target", 1),),
    arguments=("args", 3),
    keywords=("kwargs", 4),
    start=Start.METHOD,
    starting_methods=("start",),
    is_one_process=True,
)
_POOL = Launcher(
    label="Pool",
    is_daemonic=True,
    names=(
        "multiprocessing.Pool",
        "multiprocessing.pool.Pool",
        "torch.multiprocessing.Pool",
        "torch.multiprocessing.pool.Pool",
    ),
    words=("multiprocess", "mp.Pool"),
    symptom="a hang",
    pickling_error="pool objects cannot be passed between processes",
    context_modules=MULTIPROCESSING,
    functions=(("initializer", 1),),
    initializer=("initializer", 1),
    arguments=("initargs", 2),
    tasks=_POOL_TASKS,
    restarts_with=("maxtasksperchild", 3),
    method_argument=("context", 4),
    method_takes="context",
)

_TRAINER = Launcher(
    label="Lightning",
    names=(
        *(f"{package}.Trainer" for package in ("lightning", "lightning.pytorch", "pytorch_lightning")),
        *(f"{package}.trainer.Trainer" for package in ("lightning.pytorch", "pytorch_lightning")),
        *(f"{package}.trainer.trainer.Trainer" for package in ("lightning.pytorch", "pytorch_lightning")),
    ),
    words=("lightning",),
    pickler=Pickler.UNSEEN,
    sends_all_arguments=True,
    count=("devices", None),
    # With "auto" it takes one GPU in a notebook. A script takes all and is run again for each, which breaks nothing.
    idle_counts=(None, 1, "1", "auto"),
    idle_strategies=("dp", "single_", "DataParallelStrategy", "SingleDevice"),
    start=Start.METHOD,
    starting_methods=("fit", "validate", "test", "predict"),
    method="subprocess",
    kernel_method="fork",
    method_argument=("strategy", None),
    method_takes="strategy",
    strategies={
        **dict.fromkeys(("ddp_notebook", "ddp_fork", "xla", "XLAStrategy", "XLAFSDPStrategy"), "fork"),
        "ddp_spawn": "spawn",
        **dict.fromkeys(("ddp", "fsdp", "deepspeed"), "subprocess"),
        **dict.fromkeys(("DDPStrategy", "FSDPStrategy", "DeepSpeedStrategy", "ModelParallelStrategy"), "subprocess"),
    },
    runtime="CUDA",
    device_argument=("accelerator", None),
    other_runtimes={"cpu": None, "mps": None, "tpu": "XLA", "xla": "XLA"},
    device_advice="Leave the devices to Lightning, which moves the model and the batches, and restart the kernel.",
    forms_group=False,
)


def _with_dill(row: Launcher, *names: str) -> Launcher:
    """Returns the same launcher in `multiprocess`, a copy of multiprocessing that has its own start method."""
    return replace(
        row,
        names=names,
        context_modules=("multiprocess",),
        pickler=Pickler.BY_VALUE,
        method="spawn",
        forks_on=_ALL_BUT_WINDOWS,
    )


def _unseen(label: str, *names: str, **properties: Any) -> Launcher:
    """Returns a row that is only good for a verdict: a fork is sound, and any other start is not judged."""
    return Launcher(label=label, names=names, pickler=Pickler.UNSEEN, forms_group=False, **properties)


LAUNCHERS: tuple[Launcher, ...] = (
    _START_PROCESSES,
    replace(
        _START_PROCESSES,
        label="mp.spawn",
        names=("torch.multiprocessing.spawn", "torch.multiprocessing.spawn.spawn"),
        words=("multiprocess", "mp.spawn"),
        method_argument=None,
        ignored_method=("start_method", 5),
        forking_twin="torch.multiprocessing.start_processes",
    ),
    _XMP_SPAWN,
    replace(
        _XMP_SPAWN,
        label="torch_xla.launch",
        names=("torch_xla.launch",),
        count=None,
        idle_flag=("debug_single_process", 3),
        method_argument=("start_method", 2),
        runs_under_torchrun=True,
    ),
    Launcher(
        label="notebook_launcher",
        names=("accelerate.notebook_launcher", "accelerate.launchers.notebook_launcher"),
        symptom=_EXITED,
        functions=(("function", 0),),
        arguments=("args", 1),
        count=("num_processes", 2),
        idle_counts=(None, 1),
        finds_tpu=True,
        method="fork",
        runtime="accelerate",
        device_advice="Move it into the launched function, and restart the kernel.",
        port=("use_port", 4),
        address=("master_addr", 5),
        machine_count=("num_nodes", 7),
        endpoint=("rdzv_endpoint", 9),
    ),
    _PROCESS,
    _POOL,
    Launcher(
        label="ProcessPoolExecutor",
        words=("ProcessPool",),
        names=("concurrent.futures.ProcessPoolExecutor", "concurrent.futures.process.ProcessPoolExecutor"),
        symptom=_BROKEN,
        functions=(("initializer", 2),),
        initializer=("initializer", 2),
        arguments=("initargs", 3),
        start=Start.TASK,
        tasks=_EXECUTOR_TASKS,
        method_argument=("mp_context", 1),
        method_takes="context",
        restarts_with=("max_tasks_per_child", None),
        spawns_with=("max_tasks_per_child", None),
    ),
    Launcher(
        label="DataLoader",
        names=("torch.utils.data.DataLoader", "torch.utils.data.dataloader.DataLoader"),
        words=("num_workers",),
        symptom="`DataLoader worker exited unexpectedly`",
        functions=(("collate_fn", 6), ("worker_init_fn", 10)),
        initializer=("worker_init_fn", 10),
        objects=(("dataset", 0),),
        count=("num_workers", 5),
        idle_counts=(None, 0),
        start=Start.ITERATION,
        method_argument=("multiprocessing_context", 11),
        device_advice="Keep the dataset on the CPU and move each batch in the loop, or pass `num_workers=0`.",
        prepares_children=True,
        loads_data=True,
        forms_group=False,
    ),
    Launcher(
        label="process_map",
        names=("tqdm.contrib.concurrent.process_map",),
        symptom=_BROKEN,
        pickles_under_fork=True,
        functions=(("fn", 0),),
        rest=1,
        maps=True,
    ),
    Launcher(
        label="a manager",
        names=("multiprocessing.managers.BaseManager", "multiprocessing.managers.SyncManager"),
        words=("multiprocess",),
        symptom="`EOFError`",
        registered=_REGISTERED,
        start=Start.METHOD,
        starting_methods=("start", "__enter__"),
        is_one_process=True,
    ),
    Launcher(
        label="Manager",
        names=tuple(f"{module}.Manager" for module in MULTIPROCESSING),
        words=("multiprocess",),
        context_modules=MULTIPROCESSING,
        pickler=Pickler.NOTHING,
        registered=_REGISTERED,
        made_class="multiprocessing.managers.SyncManager",
        forms_group=False,
    ),
    _TRAINER,
    replace(
        _TRAINER,
        names=("lightning.Fabric", "lightning.fabric.Fabric", "lightning_fabric.Fabric"),
        starting_methods=("launch",),
        lacks_twin_names=True,
    ),
    _with_dill(_PROCESS, "multiprocess.Process"),
    _with_dill(_POOL, "multiprocess.Pool", "multiprocess.pool.Pool"),
    _unseen(
        "datasets",
        words=("num_proc",),
        functions=(("function", 0),),
        known_by_count=True,
        count=("num_proc", None),
        idle_counts=(None, 0, 1),
        method="spawn",
        forks_on=_ALL_BUT_WINDOWS,
    ),
    _unseen(
        "a trainer's DataLoader",
        words=("num_workers",),
        known_by_count=True,
        count=("dataloader_num_workers", None),
        idle_counts=(None, 0),
    ),
    _unseen(
        "a library's DataLoader",
        words=("num_workers",),
        known_by_count=True,
        endings=("Loader", "Loaders", "loader", "loaders"),
        count=("num_workers", None),
        idle_counts=(None, 0),
    ),
    _unseen(
        "elastic_launch",
        "torch.distributed.launcher.elastic_launch",
        "torch.distributed.launcher.api.elastic_launch",
        sends_all_arguments=True,
        start=Start.METHOD,
        starting_methods=("__call__",),
        method="spawn",
    ),
    _unseen("debug_launcher", "accelerate.debug_launcher", "accelerate.launchers.debug_launcher", method="fork"),
    _unseen(
        "pathos",
        "pathos.multiprocessing.ProcessPool",
        "pathos.multiprocessing.ProcessingPool",
        "pathos.multiprocessing.Pool",
        "pathos.pools.ProcessPool",
        words=("multiprocess", "ProcessPool"),
        method="spawn",
        forks_on=_ALL_BUT_WINDOWS,
    ),
    _unseen("pebble", "pebble.ProcessPool", method_argument=("context", None), method_takes="context"),
)

BY_NAME = {name: row for row in LAUNCHERS for name in row.names}
ON_CONTEXT = {row.label: row for row in reversed(LAUNCHERS) if row.context_modules}
"""These are the launchers that are attributes of a context, by that attribute."""
TASKS = _EXECUTOR_TASKS | _POOL_TASKS
"""These are the methods that give a pool work, by their name."""
SEARCH_WORDS = tuple(dict.fromkeys(word for row in LAUNCHERS for word in row.search_words))
