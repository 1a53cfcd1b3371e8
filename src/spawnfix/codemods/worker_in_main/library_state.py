"""State inside libraries that a forked child would inherit and a fresh one lacks: seeds, defaults, shared tensors."""

import ast
from collections.abc import Iterator

from spawnfix.codemods.worker_in_main.machinery import Snippet
from spawnfix.codemods.worker_in_main.stranded import variables_sent
from spawnfix.editing.imports import import_line
from spawnfix.editing.style import indent_unit, literal
from spawnfix.old import (
    constant,
    contents,
    imported_bindings,
    may_precede,
    moments,
    origins,
    program_of,
    qualified_name,
    run_in_parent,
)
from spawnfix.processes.launches import Launch
from spawnfix.processes.markers import SETTINGS_KEY
from spawnfix.processes.pickling import needs_cloudpickle, what_cannot_travel
from spawnfix.processes.tensors import may_hold_tensors, writes_in_place
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.nodes import argument, called_name, function_of, parent, root_name, text

# Plain numbers, or torch would put the state in shared memory that is gone before the child reads it.
_TORCH_SEED = ("import torch", "torch.get_rng_state().tolist()", "torch.set_rng_state(torch.ByteTensor({}))")
_DECIMALS = ("import decimal", "decimal.getcontext()", "decimal.setcontext({})")
_NUMPY_SEED = ("import numpy", "numpy.random.get_state()", "numpy.random.set_state({})")
# What sets it -> an import, how to read it, how to set it again. `random` reseeds itself in a forked child.
_SETTERS = {
    "torch.manual_seed": _TORCH_SEED,
    "torch.random.manual_seed": _TORCH_SEED,
    "numpy.random.seed": _NUMPY_SEED,
    "torch.set_default_dtype": ("import torch", "torch.get_default_dtype()", "torch.set_default_dtype({})"),
    "torch.set_grad_enabled": ("import torch", "torch.is_grad_enabled()", "torch.set_grad_enabled({})"),
    "decimal.setcontext": _DECIMALS,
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
    imports = "".join(f"        {line}\n" for line in sorted({line for line, _, _ in settings}))
    unit = indent_unit(program_of(launches[0].call))
    getters = "".join(f"\n{getter}," for _, getter, _ in settings).replace("\n", f"\n{unit * 3}").replace("\t", unit)
    steps = "\n".join(setter.replace("{}", f"state[{i}]") for i, (_, _, setter) in enumerate(settings))
    return Snippet(
        ("multiprocessing",),
        "class _Settings:\n"
        '    """Gives each new process the seeds and library settings of the notebook."""\n\n'
        f"    def __getstate__(self):\n{imports}\n        return [$0\n        ]\n\n"
        f"    def __setstate__(self, state):\n{imports}\n        $1\n\n\n"
        f'multiprocessing.current_process()._config["{SETTINGS_KEY}"] = _Settings()',
        (getters, steps.replace("\t", unit).replace("\n", f"\n{unit * 2}")),
    )


def _logger(notebook: Program, name: str) -> _Setting:
    """A logger is pickled by its name alone. Its file and stream handlers are made again."""
    logger = f"logging.getLogger({name})"
    return (
        "import logging",
        f"[{logger}.level] + [\n"
        f"\t(vars(h).get({literal(notebook, 'baseFilename')}), h.level, h.formatter) for h in {logger}.handlers\n]",
        f"{logger}.setLevel({{}}[0])\n"
        "for path, level, formatter in {}[1:]:\n"
        "\thandler = logging.FileHandler(path) if path else logging.StreamHandler()\n"
        "\thandler.setLevel(level)\n"
        "\thandler.setFormatter(formatter)\n"
        f"\t{logger}.addHandler(handler)",
    )


def _inherited(launch: Launch) -> Iterator[_Setting]:
    last = launch.runs[-1].starts[-1]
    earlier = [(name, s) for name, s, at in _made(program_of(launch.call)) if may_precede(at, last)]
    if not earlier:
        return
    used = {qualified_name(node) for node in launch.nodes() if isinstance(node, ast.Name | ast.Attribute)}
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
        if isinstance(parent(call), ast.Expr) and (name := qualified_name(call.func))
    ]
    for call in notebook.calls_to(*_SEED_ALL):
        found += [(call, "torch", _TORCH_SEED), (call, "numpy", _NUMPY_SEED)]
    found += [(call, "logging", _logger(notebook, "")) for call in notebook.calls_to("logging.basicConfig")]
    for call in notebook.index.calls.get("addHandler", ()):
        for made in origins(getattr(call.func, "value", call)):
            if isinstance(made, ast.Call) and qualified_name(made.func) == "logging.getLogger":
                given = argument(made, "name", 0)
                value = "__main__" if given and text(given) == "__name__" else constant(given) if given else None
                if value is None or (isinstance(value, str) and "{}" not in value):
                    found.append((call, "logging", _logger(notebook, literal(notebook, value) if value else "")))
    for store in notebook.index.stores:
        name, root, value = qualified_name(store), root_name(store), getattr(parent(store), "value", None)
        if isinstance(store.value, ast.Call) and qualified_name(store.value.func) == "decimal.getcontext":
            found.append((store, "decimal", _DECIMALS))
        if not (name and root and value) or name.startswith(_NO_EFFECT_ON_RESULTS):
            continue
        held = contents([value], None).certain
        can_go = not what_cannot_travel(held, None, seen_from=store) and not needs_cloudpickle(
            held, None, seen_from=store
        )
        for binding in resolve(root)[:1]:
            if binding.kind == "import" and can_go and not any(imported_bindings(binding)):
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
    return any(may_hold_tensors(launch.entry, item) for item in items) and any(map(writes_in_place, launch.nodes()))
