"""Libraries that wrap a pool of processes, or keep a copy of multiprocessing that pickles with dill."""

from dataclasses import replace
from typing import Any

from spawnfix.libraries.launcher_rows.standard import APPLY, BROKEN, EXECUTOR, POOL, PROCESS
from spawnfix.libraries.launchers import FORKS_IF_IT_CAN, Handover, Launcher, Pickler, Start

_DILL: dict[str, Any] = {
    "pickler": Pickler.BY_VALUE,
    "method": "spawn",
    "method_on": FORKS_IF_IT_CAN,
    "method_setter": "multiprocess.set_start_method",
    "symptom": "`NameError`",
}
_MAPS = Handover(functions=(("function", 0),), rest=1, maps=True)
_CALLS = Handover(functions=((None, 0),), rest=1, passes_keywords=True)
_MPIRE_MAP = Handover(
    functions=(("func", 0), ("worker_init", None), ("worker_exit", None)),
    iterable=("iterable_of_args", 1),
    maps=True,
    adds_arguments=True,
    goes_with_start=True,
)
_MPIRE_APPLY = replace(APPLY, keywords=("kwargs", 2), adds_arguments=True)
_MPIRE = Launcher(
    label="WorkerPool",
    names=("mpire.WorkerPool", "mpire.pool.WorkerPool"),
    words=("mpire",),
    symptom="a hang",
    objects=(("shared_objects", 3),),
    idle_with=((("start_method", 6), "threading"),),
    start=Start.TASK,
    tasks={
        **dict.fromkeys(("map", "map_unordered", "imap", "imap_unordered"), _MPIRE_MAP),
        **dict.fromkeys(("apply", "apply_async"), _MPIRE_APPLY),
    },
    method="spawn",
    method_on=FORKS_IF_IT_CAN,
    method_argument=("start_method", 6),
    is_daemonic=True,
    forms_group=False,
)
_FASTCORE = Launcher(
    label="fastcore's parallel",
    names=tuple(f"{module}.parallel" for module in ("fastcore.parallel", "fastcore.utils", "fastcore.all")),
    words=("fastcore",),
    symptom=BROKEN,
    pickles_under_fork=True,
    functions=(("f", 0),),
    iterable=("items", 1),
    maps=True,
    adds_arguments=True,
    count=("n_workers", None),
    idle_counts=(0,),
    idle_with=((("threadpool", None), True),),
    idle_on=("windows kernel",),
    method="spawn",
    method_on=FORKS_IF_IT_CAN,
    method_argument=("method", None),
    spawns_with=("max_tasks_per_child", None),
    forms_group=False,
)
_DATASETS = Launcher(
    label="datasets",
    words=("num_proc",),
    pickles_under_fork=True,
    known_by_count=True,
    count=("num_proc", None),
    idle_counts=(None, 0),
    is_daemonic=True,
    forms_group=False,
    **_DILL,
)
_DATASETS_OWN_CODE = replace(_DATASETS, pickler=Pickler.NOTHING)


def _with_dill(row: Launcher, *names: str, **changes: Any) -> Launcher:
    return replace(row, names=names, **_DILL, **changes)


ROWS: tuple[Launcher, ...] = (
    Launcher(
        label="process_map",
        names=("tqdm.contrib.concurrent.process_map",),
        symptom=BROKEN,
        pickles_under_fork=True,
        functions=(("fn", 0),),
        rest=1,
        maps=True,
        method_argument=("mp_context", None),
        method_takes="context",
        spawns_with=("max_tasks_per_child", None),
        lock_setter="tqdm.auto.tqdm.set_lock",
    ),
    Launcher(
        label="pqdm",
        names=("pqdm.processes.pqdm",),
        symptom=f"{BROKEN} errors in the place of its results",
        pickles_under_fork=True,
        functions=(("function", 1), ("initializer", None)),
        objects=(("initargs", None),),
        iterable=("array", 0),
        maps=True,
        adds_arguments=True,
        count=("n_jobs", 2),
        idle_counts=(1,),
        method_argument=("mp_context", None),
        method_takes="context",
        forms_group=False,
    ),
    replace(
        EXECUTOR,
        label="pebble",
        names=("pebble.ProcessPool", "pebble.pool.ProcessPool", "pebble.pool.process.ProcessPool"),
        words=("pebble",),
        symptom="`All workers expired`",
        tasks={
            "schedule": Handover(functions=(("function", 0),), arguments=("args", 1), keywords=("kwargs", 2)),
            "submit": replace(_CALLS, rest=2),
            "map": _MAPS,
        },
        method_argument=("context", 4),
        restarts_with=("max_tasks", 1),
        spawns_with=None,
    ),
    Launcher(
        label="pebble's decorator",
        names=("pebble.concurrent.process", "pebble.asynchronous.process"),
        words=("pebble",),
        symptom="`AttributeError`",
        is_decorator=True,
        rest=0,
        passes_keywords=True,
        method_argument=("context", None),
        method_takes="context",
        is_daemonic=True,
        forms_group=False,
    ),
    replace(_MPIRE, pickler=Pickler.BY_VALUE, symptom="`NameError`", active_with=(("use_dill", 8), (True,))),
    _MPIRE,
    _FASTCORE,
    Launcher(
        label="joblib's multiprocessing backend",
        names=("joblib.Parallel", "joblib.parallel.Parallel"),
        words=("multiprocess",),
        symptom="a hang",
        active_with=(("backend", 1), ("multiprocessing",)),
        managers=("joblib.parallel_config", "joblib.parallel_backend"),
        count=("n_jobs", 0),
        idle_counts=(None, 1),
        start=Start.METHOD,
        starting_methods=("__call__",),
        tasks={"delayed": Handover(wrapper="delayed", rest=0, passes_keywords=True)},
        is_daemonic=True,
        forms_group=False,
    ),
    _with_dill(PROCESS, "multiprocess.Process", "multiprocess.context.Process", context_modules=("multiprocess",)),
    _with_dill(POOL, "multiprocess.Pool", "multiprocess.pool.Pool", context_modules=("multiprocess",)),
    _with_dill(
        POOL,
        "pathos.multiprocessing.Pool",
        "pathos.multiprocessing._ProcessPool",
        "pathos.pools._ProcessPool",
        words=("pathos",),
        context_modules=(),
        method_argument=None,
    ),
    Launcher(
        label="pathos",
        names=(
            "pathos.pools.ProcessPool",
            "pathos.multiprocessing.ProcessPool",
            "pathos.multiprocessing.ProcessingPool",
        ),
        words=("pathos",),
        functions=(("initializer", None),),
        arguments=("initargs", None),
        tasks={**dict.fromkeys(("map", "imap", "uimap", "amap"), _MAPS), **dict.fromkeys(("pipe", "apipe"), _CALLS)},
        is_daemonic=True,
        forms_group=False,
        **_DILL,
    ),
    Launcher(
        label="pandarallel",
        words=("pandarallel",),
        methods=("parallel_apply", "parallel_applymap", "parallel_map"),
        pickles_under_fork=True,
        functions=(("func", 0),),
        maps=True,
        adds_arguments=True,
        forms_group=False,
        symptom="`NameError`",
        pickler=Pickler.BY_VALUE,
        hides_globals=True,
        method="spawn",
        method_on=FORKS_IF_IT_CAN,
    ),
    replace(
        _DATASETS,
        endings=("map", "filter"),
        functions=(("function", 0),),
        objects=(("fn_kwargs", None),),
        maps=True,
    ),
    replace(
        _DATASETS,
        endings=("from_generator",),
        functions=(("generator", 0),),
        objects=(("gen_kwargs", 4),),
        maps=True,
        idle_counts=(None, 0, 1),
    ),
    replace(_DATASETS_OWN_CODE, endings=("save_to_disk", "push_to_hub"), method_on={}, method_setter=None),
    replace(
        _DATASETS_OWN_CODE,
        endings=("to_csv", "to_json", "to_sql"),
        idle_counts=(None, 0, 1),
        method=None,
        method_on={},
        method_setter=None,
    ),
    replace(_DATASETS, pickler=Pickler.UNSEEN, idle_counts=(None, 0, 1)),
)
