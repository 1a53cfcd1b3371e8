"""What a test has patched when it launches. A child that starts afresh imports the real thing."""

import ast
from collections.abc import Iterator

from spawnfix.processes.environment import environment_reads
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.launches import Launch
from spawnfix.processes.sides import modules_of_children
from spawnfix.project.entry import Entry
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import constant
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import class_of_method, is_decorator
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Function, argument, function_of, inside, parent

_MOCK_MODULES = ("unittest.mock", "mock")


def mock_gaps(launch: Launch) -> list[Gap]:
    """Returns a gap for each patch that is in force at the launch, of something that its children use."""
    entry = launch.entry
    if not entry.main.mentions("patch") or not launch.serves_unseen_caller:
        return []
    found: dict[str, Gap] = {}
    for call, target in _patches(entry).items():
        if target not in found and _is_in_force(launch, call) and _is_used(launch, target):
            found[target] = Gap(Lack.MOCK, target, launch.runs[0], call)
    if launch.method == "forkserver":
        for call in entry.main.index.calls["setenv"]:
            name = constant(entry, argument(call, "name", 0))
            if isinstance(name, str) and _is_in_force(launch, call) and _is_read(launch, name):
                found.setdefault(name, Gap(Lack.MOCK, f"os.environ[{name!r}]", launch.runs[0], call))
    return list(found.values())


def _is_read(launch: Launch, variable: str) -> bool:
    """A fork server keeps the environment of its first start, which any earlier test may have made."""
    reads = [
        read for module in modules_of_children(launch) for read in environment_reads(launch.entry, variable, module)
    ]
    return any(map(launch.offspring_run, reads))


@fact
def _patches(entry: Entry) -> dict[ast.Call, str]:
    """Returns the calls that replace something for a test, each with its dotted name."""
    found = {}
    for call in _patching_calls(entry):
        first, second = (constant(entry, value) for value in [*call.args, None, None][:2])
        if isinstance(first, str):
            found[call] = first
        elif isinstance(second, str) and (owner := qualified_name(entry, call.args[0])):
            found[call] = f"{owner}.{second}"
    return found


def _patching_calls(entry: Entry) -> Iterator[ast.Call]:
    calls = entry.main.index.calls
    for call in (*calls["patch"], *calls["object"], *calls["setattr"]):
        name = qualified_name(entry, call.func) or ast.unparse(call.func)
        owner = name.removesuffix(".object").rpartition(".")[0]
        if owner in (*_MOCK_MODULES, "mocker", "monkeypatch"):
            yield call


def _is_in_force(launch: Launch, patch: ast.Call) -> bool:
    starts = [route for run in launch.sends[0].runs for route in run.start_routes if route.is_evident]
    holder = parent(patch)
    if is_decorator(patch):
        return any(inside(route.first, holder) for route in starts)
    if isinstance(holder, ast.withitem):
        block = parent(holder)
        is_around = any(inside(step, block) for route in starts for step in route.steps)
        if is_around or not any(isinstance(node, ast.Yield) for node in ast.walk(block)):
            return is_around
    return bool(starts) and any(route.is_evident and function_of(route.first) for route in launch.routes_before(patch))


def _is_used(launch: Launch, target: str) -> bool:
    entry = launch.entry
    owner, _, word = target.rpartition(".")
    home = entry.imported(entry.main, owner)
    if home and any(map(launch.offspring_run, home.index.reads[word])):
        return True
    package, _, class_name = owner.rpartition(".")
    user = entry.imported(entry.main, package) if package else None
    for node in launch.child_nodes:
        name = qualified_name(entry, node) if isinstance(node, ast.Attribute) and node.attr == word else ""
        # A library's function can also be patched by way of a module that imports it, as `tool.os.getcwd`.
        if name == target or (name == f"{class_name}.{word}" and module_of(node) is user):
            return True
    methods = [each for graph in launch.offspring for each in graph.functions if isinstance(each, Function)]
    classes = [class_of_method(each) for each in methods if each.name == word]
    return any(class_ and class_.name == class_name for class_ in classes)
