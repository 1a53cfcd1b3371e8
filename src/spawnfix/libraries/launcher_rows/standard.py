"""The launchers of the standard library."""

from dataclasses import replace

from spawnfix.libraries.launchers import MULTIPROCESSING, Handover, Launcher, Pickler, Start

BROKEN = "`BrokenProcessPool`"

_REGISTERED = (("callable", 1), ("proxytype", 2))
_MAP = Handover(functions=(("func", 0),), iterable=("iterable", 1), maps=True)
_STARMAP = replace(_MAP, unpacks_items=True)
APPLY = Handover(functions=(("func", 0),), arguments=("args", 1), keywords=("kwds", 2))
POOL_TASKS = {
    **dict.fromkeys(("map", "map_async", "imap", "imap_unordered"), _MAP),
    **dict.fromkeys(("starmap", "starmap_async"), _STARMAP),
    **dict.fromkeys(("apply", "apply_async"), APPLY),
}
EXECUTOR_TASKS = {
    "submit": Handover(functions=((None, 0),), rest=1, passes_keywords=True),
    "map": Handover(functions=(("fn", 0),), rest=1, maps=True),
    "run_in_executor": Handover(functions=(("func", 1),), rest=2, pool=("executor", 0)),
}

_BORROWERS = {
    "EnsembleSampler": Handover(
        functions=(("log_prob_fn", 2),), objects=(("args", 5), ("kwargs", 6)), maps=True, pool=("pool", 3)
    ),
    **dict.fromkeys(
        ("differential_evolution", "brute", "shgo"),
        Handover(functions=(("func", 0),), objects=(("args", 2),), maps=True, pool=("workers", None)),
    ),
}
"""These calls of emcee and scipy are given a pool, or its `map`, and give it work."""

PROCESS = Launcher(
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
POOL = Launcher(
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
    tasks=POOL_TASKS | _BORROWERS,
    restarts_with=("maxtasksperchild", 3),
    method_argument=("context", 4),
    method_takes="context",
)

EXECUTOR = Launcher(
    label="ProcessPoolExecutor",
    words=("ProcessPool",),
    names=("concurrent.futures.ProcessPoolExecutor", "concurrent.futures.process.ProcessPoolExecutor"),
    symptom=BROKEN,
    functions=(("initializer", 2),),
    initializer=("initializer", 2),
    arguments=("initargs", 3),
    start=Start.TASK,
    tasks=EXECUTOR_TASKS | _BORROWERS,
    method_argument=("mp_context", 1),
    method_takes="context",
    restarts_with=("max_tasks_per_child", None),
    spawns_with=("max_tasks_per_child", None),
)

ROWS: tuple[Launcher, ...] = (
    PROCESS,
    POOL,
    EXECUTOR,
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
)
