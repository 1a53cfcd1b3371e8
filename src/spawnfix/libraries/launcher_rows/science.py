"""Libraries for optimisation, sampling, simulation and serving that start processes."""

from dataclasses import replace

from spawnfix.libraries.launchers import ANYTHING, Launcher, Pickler

_NEVER_FORKS = {"linux": "forkserver", "macos": "forkserver"}
_SCIPY = Launcher(
    label="scipy",
    symptom="a hang",
    pickles_under_fork=True,
    functions=(("func", 0),),
    objects=(("args", 2),),
    maps=True,
    idle_counts=(None, 0, 1),
    method_if_unset="forkserver",
    is_daemonic=True,
    forms_group=False,
)
_VECTOR_ENV = Launcher(
    label="SubprocVecEnv",
    names=tuple(f"stable_baselines3.common.vec_env.{module}SubprocVecEnv" for module in ("", "subproc_vec_env.")),
    pickler=Pickler.CLOUDPICKLE,
    registries=tuple(
        f"{gym}.{name}"
        for gym in ("gymnasium", "gym")
        for name in ("register", "envs.register", "envs.registration.register", "register_envs")
    ),
    method="spawn",
    method_on=_NEVER_FORKS,
    method_argument=("start_method", 1),
    is_daemonic=True,
    forms_group=False,
)
_ASYNC_ENV = replace(
    _VECTOR_ENV,
    label="AsyncVectorEnv",
    names=tuple(
        f"{gym}.vector.{module}AsyncVectorEnv" for gym in ("gymnasium", "gym") for module in ("", "async_vector_env.")
    ),
    method=None,
    method_on={},
    method_argument=("context", 3),
)
_CLUSTER = Launcher(
    label="LocalCluster",
    names=("distributed.LocalCluster", "dask.distributed.LocalCluster", "distributed.deploy.local.LocalCluster"),
    pickler=Pickler.CLOUDPICKLE,
    count=("n_workers", 1),
    idle_counts=(0,),
    idle_with=((("processes", 3), False),),
    method="spawn",
    forms_group=False,
)

ROWS: tuple[Launcher, ...] = (
    replace(_SCIPY, names=("scipy.optimize.differential_evolution",), count=("workers", 16)),
    replace(_SCIPY, names=("scipy.optimize.brute",), words=("brute(",), count=("workers", 7)),
    replace(_SCIPY, names=("scipy.optimize.shgo",), count=("workers", None)),
    replace(
        _SCIPY,
        names=("scipy.optimize.least_squares",),
        functions=(("fun", 0),),
        objects=(("args", None), ("kwargs", None)),
        count=("workers", None),
        idle_with=((("jac", 2), ANYTHING),),
    ),
    replace(
        _SCIPY,
        names=("scipy.optimize.minimize",),
        words=('"workers', "'workers"),
        functions=(("fun", 0),),
        options=("options", 11),
        count=("workers", None),
        idle_with=((("jac", 4), ANYTHING), (("method", 3), "Nelder-Mead"), (("method", 3), "Powell")),
    ),
    replace(
        _SCIPY,
        names=("scipy.integrate.quad_vec", "scipy.integrate.cubature"),
        functions=(("f", 0),),
        objects=(("args", None),),
        count=("workers", None),
    ),
    _VECTOR_ENV,
    replace(
        _VECTOR_ENV,
        names=tuple(f"stable_baselines3.common.env_util.{name}" for name in ("make_vec_env", "make_atari_env")),
        words=("SubprocVecEnv",),
        active_with=(("vec_env_cls", 7), ("SubprocVecEnv",)),
        options=("vec_env_kwargs", 8),
        method_argument=("start_method", None),
    ),
    _ASYNC_ENV,
    replace(
        _ASYNC_ENV,
        names=("gymnasium.make_vec",),
        active_with=(("vectorization_mode", 2), ("async", "ASYNC")),
        options=("vector_kwargs", 3),
        registries=(),
        method_argument=("context", None),
    ),
    _CLUSTER,
    replace(
        _CLUSTER,
        label="dask's Client",
        names=("distributed.Client", "dask.distributed.Client", "distributed.client.Client"),
        words=("dask.distributed", "from distributed"),
        count=("n_workers", None),
        idle_with=(
            (("processes", None), False),
            (("address", 0), ANYTHING),
            (("scheduler_file", 4), ANYTHING),
        ),
    ),
    Launcher(
        label="dask's scheduler",
        words=("dask.", "import dask"),
        methods=("compute", "persist"),
        active_with=(("scheduler", None), ("processes", "multiprocessing")),
        pickler=Pickler.CLOUDPICKLE,
        method="spawn",
        forms_group=False,
    ),
    Launcher(
        label="PyMC",
        names=("pymc.sample", "pymc.sampling.sample", "pymc.sample_smc"),
        words=("pymc",),
        pickler=Pickler.CLOUDPICKLE,
        count=("cores", None),
        idle_counts=(1,),
        idle_with=(
            (("chains", None), 1),
            *((("nuts_sampler", None), name) for name in ("nutpie", "numpyro", "blackjax")),
        ),
        # It forks on Apple silicon, and uses a fork server on Intel.
        method_on={"macos": "unknown"},
        method_argument=("mp_ctx", None),
        is_daemonic=True,
        forms_group=False,
    ),
    Launcher(
        label="vLLM",
        names=("vllm.LLM", "vllm.entrypoints.llm.LLM"),
        words=("vllm",),
        pickler=Pickler.NOTHING,
        method="fork",
        method_on={"macos": "spawn"},
        method_variable="VLLM_WORKER_MULTIPROC_METHOD",
        spawns_after_cuda=True,
        forms_group=False,
    ),
)
