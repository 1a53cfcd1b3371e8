"""The seeds and settings that a program keeps inside libraries. A forked child has them, and a fresh one does not."""

from dataclasses import dataclass


@dataclass(frozen=True)
class State:
    """One thing that a library remembers, with the code that carries it to another process."""

    name: str
    module: str
    """`getter` and `setter` need this import."""
    getter: str
    setter: str
    """This statement has `{}` where the getter's value goes."""
    users: tuple[str, ...]
    """Code depends on it if it uses a dotted name that starts with one of these. Without any, all code does."""
    is_seed: bool = False


_TORCH_SEED = State(
    "torch's seed",
    "torch",
    # These are plain numbers, or torch would put them in shared memory that is gone before the child reads it.
    "torch.get_rng_state().tolist()",
    "torch.set_rng_state(torch.ByteTensor({}))",
    users=("torch.rand", "torch.n", "torch.utils", "torch.mult"),
    is_seed=True,
)
_NUMPY_SEED = State(
    "NumPy's seed",
    "numpy",
    "numpy.random.get_state()",
    "numpy.random.set_state({})",
    users=("numpy.random",),
    is_seed=True,
)
_DTYPE = State("torch's default type", "torch", "torch.get_default_dtype()", "torch.set_default_dtype({})", ("torch.",))
_GRAD_MODE = State("torch's grad mode", "torch", "torch.is_grad_enabled()", "torch.set_grad_enabled({})", ("torch.",))
_RECURSION = State("the recursion limit", "sys", "sys.getrecursionlimit()", "sys.setrecursionlimit({})", ())
DECIMAL_CONTEXT = State(
    "the decimal context", "decimal", "decimal.getcontext()", "decimal.setcontext({})", ("decimal.",)
)

SETTERS = {
    "torch.manual_seed": _TORCH_SEED,
    "torch.random.manual_seed": _TORCH_SEED,
    "numpy.random.seed": _NUMPY_SEED,
    "torch.set_default_dtype": _DTYPE,
    "torch.set_grad_enabled": _GRAD_MODE,
    "decimal.setcontext": DECIMAL_CONTEXT,
    "sys.setrecursionlimit": _RECURSION,
}
"""`random.seed` is not among these, because `random` seeds itself again in a forked child."""

SEEDS = (_TORCH_SEED, _NUMPY_SEED)
SEED_ALL = (
    *("transformers.set_seed", "accelerate.utils.set_seed"),
    *("lightning.seed_everything", "lightning.pytorch.seed_everything", "pytorch_lightning.seed_everything"),
)
"""Each of these sets all of `SEEDS`."""

NO_EFFECT_ON_RESULTS = ("sys.", "os.", "torch.backends.", "pandas.options.", "matplotlib.", "IPython.", "warnings.")
"""An assignment to a dotted name that starts with one of these reaches a child anyway, or changes no result."""

PACKAGE_PROVIDERS = ("os.system", "subprocess.", "google.colab.drive.mount")
"""After a call whose dotted name starts with one of these, there may be packages to import that were not there."""

RANK_VARIABLES = ("RANK", "LOCAL_RANK", "WORLD_SIZE")
ADDRESS_VARIABLES = ("MASTER_ADDR", "MASTER_PORT")
RENDEZVOUS_VARIABLES = (*RANK_VARIABLES, *ADDRESS_VARIABLES)
"""torchrun sets these environment variables for each rank."""
