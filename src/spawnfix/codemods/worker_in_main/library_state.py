"""State inside libraries that a forked child would inherit and a fresh one lacks: seeds, defaults, shared tensors."""

import ast
from collections.abc import Iterator

from spawnfix.analysis.earlier_fixes import SETTINGS_KEY
from spawnfix.analysis.flow import may_precede, resolve
from spawnfix.analysis.launches import Launch
from spawnfix.analysis.moments import moments
from spawnfix.analysis.names import bindings_behind, imported_bindings, qualified
from spawnfix.analysis.parent import run_in_parent
from spawnfix.analysis.program import Program, fact
from spawnfix.analysis.purity import is_immutable
from spawnfix.analysis.tensors import may_hold_tensors, writes_in_place
from spawnfix.analysis.tree import called_name, function_of, parent, program_of, root_name
from spawnfix.codemods.worker_in_main.machinery import Snippet
from spawnfix.codemods.worker_in_main.stranded import variables_sent
from spawnfix.editing.imports import import_line

_TORCH_SEED = ("import torch", "torch.get_rng_state()", "torch.set_rng_state({})")
_NUMPY_SEED = ("import numpy", "numpy.random.get_state()", "numpy.random.set_state({})")
# What sets it -> an import, how to read it, how to set it again. `random` reseeds itself in a forked child.
_SETTERS = {
    "torch.manual_seed": _TORCH_SEED,
    "torch.random.manual_seed": _TORCH_SEED,
    "numpy.random.seed": _NUMPY_SEED,
    "torch.set_default_dtype": ("import torch", "torch.get_default_dtype()", "torch.set_default_dtype({})"),
    "torch.set_grad_enabled": ("import torch", "torch.is_grad_enabled()", "torch.set_grad_enabled({})"),
    "sys.setrecursionlimit": ("import sys", "sys.getrecursionlimit()", "sys.setrecursionlimit({})"),
}
_SEED_ALL = (
    *("transformers.set_seed", "accelerate.utils.set_seed"),
    *("lightning.seed_everything", "lightning.pytorch.seed_everything", "pytorch_lightning.seed_everything"),
)
_NO_EFFECT_ON_RESULTS = ("sys.", "os.", "torch.backends.", "pandas.options.", "matplotlib.", "IPython.", "warnings.")
_Setting = tuple[str, str, str]


def settings_snippet(launches: list[Launch]) -> Snippet | None:
    """Code that carries over the settings which the notebook makes and its children depend on, if there are any."""
    settings = list(dict.fromkeys(setting for launch in launches for setting in _inherited(launch)))
    if not settings:
        return None
    imports = "".join(f"        {line}\n" for line in sorted({"import pickle", *(line for line, _, _ in settings)}))
    getters = ", ".join(getter for _, getter, _ in settings)
    setters = [setter.format(f"state[{i}]") for i, (_, _, setter) in enumerate(settings)]
    lines = "".join(f"        ${number}\n" for number in range(1, len(setters) + 1))
    return Snippet(
        ("multiprocessing",),
        "class _Settings:\n"
        '    """Gives each new process the seeds and library settings of the notebook."""\n\n'
        f"    def __getstate__(self):\n{imports}\n        return pickle.dumps([$0])\n\n"
        f"    def __setstate__(self, data):\n{imports}\n        state = pickle.loads(data)\n{lines}\n\n"
        f'multiprocessing.current_process()._config["{SETTINGS_KEY}"] = _Settings()',
        (getters, *setters),
    )


def _inherited(launch: Launch) -> Iterator[_Setting]:
    last = launch.runs[-1].starts[-1]
    earlier = [(name, s) for name, s, at in _made(program_of(launch.call)) if may_precede(at, last)]
    if not earlier:
        return
    used = {qualified(node) for node in launch.nodes() if isinstance(node, ast.Name | ast.Attribute)}
    made = (item for run in launch.runs for _, held in variables_sent(run) for item in held.certain)
    used |= {"logging" for item in made if isinstance(item, ast.Call) and called_name(item) == "getLogger"}
    for name, setting in earlier:
        if setting in (_TORCH_SEED, _NUMPY_SEED):
            seeds_itself = any(other in _SEED_ALL or _SETTERS.get(other) == setting for other in used)
            prefixes = (
                ("numpy.random",) if setting is _NUMPY_SEED else ("torch.rand", "torch.n", "torch.utils", "torch.mult")
            )
            if launch.launcher.family != "loader" and not seeds_itself and any(n.startswith(prefixes) for n in used):
                yield setting
        elif name.startswith("sys.") or any(other.partition(".")[0] == name.partition(".")[0] for other in used):
            yield setting


@fact
def _made(notebook: Program) -> list[tuple[str, _Setting, ast.stmt]]:
    """Each setting that the notebook itself makes, with the statement that does."""
    found: list[tuple[ast.AST, str, _Setting]] = [
        (call, name, _SETTERS[name])
        for call in notebook.calls_to(*_SETTERS)
        if isinstance(parent(call), ast.Expr) and (name := qualified(call.func))
    ]
    for call in notebook.calls_to(*_SEED_ALL):
        found += [(call, "torch", _TORCH_SEED), (call, "numpy", _NUMPY_SEED)]
    for call in notebook.calls_to("logging.basicConfig"):
        names = [node for node in ast.walk(call) if isinstance(node, ast.Name)]
        if all(qualified(name) == name.id == "logging" for name in names):
            given = [ast.unparse(keyword) for keyword in call.keywords if keyword.arg != "filemode"]
            again = f"logging.basicConfig({', '.join(given)})".replace("{", "{{").replace("}", "}}")
            found.append((call, "logging", ("import logging", "None", again)))
    for store in notebook.index.stores:
        name, root, value = qualified(store), root_name(store), getattr(parent(store), "value", None)
        if not (name and root and value and is_immutable(value)) or name.startswith(_NO_EFFECT_ON_RESULTS):
            continue
        is_code = isinstance(value, ast.Lambda) or any(b.kind in ("function", "class") for b in bindings_behind(value))
        for binding in resolve(root)[:1]:
            if binding.kind == "import" and not is_code and not any(imported_bindings(binding)):
                written = ast.unparse(store)
                found.append((store, name, (import_line(binding), written, f"{written} = {{}}")))
    return [
        (name, setting, at)
        for node, name, setting in found
        for at in moments(node)
        if at is not None and (function_of(node) is None or run_in_parent(notebook, at).covers(node))
    ]


def may_share_tensors(launch: Launch) -> bool:
    """Whether children that write to tensors are sent some, which torch would put in memory common to them all."""
    if launch.launcher.family == "loader" or not program_of(launch.call).mentions("torch"):
        return False
    runs = [run for run in launch.runs if run.send.call is launch.call]
    variables = [held for run in launch.runs for _, held in variables_sent(run)]
    items = {item for held in (*(run.sent for run in runs), *variables) for item in held.possible}
    return any(map(may_hold_tensors, items)) and any(map(writes_in_place, launch.nodes()))
