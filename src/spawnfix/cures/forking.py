"""What a launch needs once it forks."""

import ast
from collections.abc import Iterator

from spawnfix.documents.edits import Edit
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import insert_at_top, insert_before
from spawnfix.old import program_of, qualified_name
from spawnfix.processes.launches import Launch
from spawnfix.syntax.nodes import Function, statement_of

_WHY = "  # a forked process hangs on its parent's thread pool"


def thread_guard(launch: Launch) -> list[Edit]:
    """Once the parent has used torch's OpenMP pool, a forked child hangs on it unless it keeps to one thread."""
    program = program_of(launch.call)
    uses_torch = any(name.startswith("torch") and "multiprocessing" not in name for name in _library_names(launch))
    if launch.launcher.family == "loader" or not uses_torch:
        return []
    if any(
        isinstance(node, ast.Call) and qualified_name(node.func) == "torch.set_num_threads" for node in launch.nodes()
    ):
        return []
    workers = [w for w in launch.workers if isinstance(w, Function) and program_of(w) is program]
    edits: list[Edit] = []
    if workers and len(workers) == len(launch.workers):
        for worker in workers:
            name, imports = refer_to("torch.set_num_threads", worker.body[0])
            edits += [*imports, *insert_at_top(worker, f"{name}(1){_WHY}")]
        return edits
    name, imports = refer_to("torch.set_num_threads", launch.call)
    hook, more = refer_to("os.register_at_fork", launch.call)
    return [
        *imports,
        *more,
        *insert_before(statement_of(launch.call), f"{hook}(after_in_child=lambda: {name}(1)){_WHY}"),
    ]


def _library_names(launch: Launch) -> Iterator[str]:
    """What the children call, and what made the values that they hold."""
    held = [
        value for run in launch.runs for value in (run.sent, *(v for r in run.reaches for v in r.variables.values()))
    ]
    for node in (*launch.nodes(), *(item for value in held for item in value.possible)):
        if isinstance(node, ast.Call):
            name = qualified_name(node.func)
            yield "torch" if name.startswith(("transformers.", "timm.")) else name.replace("torch_xla", "xla")
        elif isinstance(node, ast.ClassDef):
            yield from map(qualified_name, node.bases)
