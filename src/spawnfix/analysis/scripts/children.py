"""A script's spawned children: where they start, and which of its globals they read.

`reach` counts a class with all its methods, which suits moving it. Here a method counts only if a child can call it:
a dataset's `__init__` runs in the parent, and may read what it likes.
"""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from spawnfix.analysis.program import Program, fact
from spawnfix.processes.counts import option_default
from spawnfix.processes.launches import Launch, launches
from spawnfix.semantics.contents import Contents, contents, contents_of_variable
from spawnfix.semantics.values import constant, lineage, origins
from spawnfix.syntax.flow import Moment, resolve
from spawnfix.syntax.nodes import (
    Code,
    Function,
    arguments,
    called_name,
    function_of,
    parent,
    program_of,
    start,
)
from spawnfix.syntax.scopes import owner_of

_HOOKS = re.compile(r"run|forward|setup|configure_\w+|on_\w+|\w+_step|\w+_dataloader")
_MAKERS = frozenset({"__init__", "__new__", "__post_init__"})
_PARENT_SIDE = frozenset({"__getstate__", "__reduce__", "__repr__", "__str__", *_MAKERS})
_PASS_THROUGH = frozenset({"enumerate", "zip", "tqdm", "islice", "cycle", "chain"})
_ITERATE = ("iter", "list", "fit", "validate", "test", "predict")


@fact
def spawning(program: Program) -> list[Launch]:
    """The launches of a script whose children import it again."""
    is_cells = program.in_kernel or program.text.startswith("# Databricks notebook source")
    if is_cells or any(source.parsed.magics for source in program.sources):
        return []
    return [launch for launch in launches(program) if launch.imports_main and not _may_have_no_workers(launch)]


def _may_have_no_workers(launch: Launch) -> bool:
    """As with `0 if windows else 4`, or a flag whose default is 0."""
    if launch.launcher.family != "loader" or launch.count is None:
        return False
    return any(0 in (constant(origin), option_default(origin)) for origin in origins(launch.count))


def start_sites(launch: Launch) -> list[ast.AST]:
    """Where the processes start: a `Process` at `start()`, an executor at its first task, a loader when iterated."""
    program = program_of(launch.call)
    match launch.launcher.family:
        case "process":
            return [site for site, held in _started(program) if launch.call in held]
        case "loader":
            return [site for site, held in _iterated(program) if launch.call in held]
        case "executor":
            return [*launch.tasks]
    return [launch.call]


@fact
def _started(program: Program) -> list[tuple[ast.AST, set[ast.AST]]]:
    calls = [call for call in program.index.calls.get("start", ()) if not arguments(call)]
    return [
        (call, {*contents([call.func.value], None).possible, *origins(call.func.value)})
        for call in calls
        if isinstance(call.func, ast.Attribute)
    ]


@fact
def _iterated(program: Program) -> list[tuple[ast.AST, set[ast.AST]]]:
    nodes = [node for source in program.sources if source.parsed.tree for node in ast.walk(source.parsed.tree)]
    values = [node.iter for node in nodes if isinstance(node, ast.For | ast.comprehension)]
    values += [value for word in _ITERATE for call in program.index.calls.get(word, ()) for value in arguments(call)]
    return [(value, _sources_of_items(value)) for value in sorted(values, key=start)]


def _sources_of_items(value: ast.AST) -> set[ast.AST]:
    found = origins(value)
    for origin in found:
        if isinstance(origin, ast.Call) and called_name(origin) in _PASS_THROUGH:
            found += [o for given in origin.args for o in origins(given) if o not in found]
    return set(found)


@dataclass
class Children:
    """What the children of one launch run of the script, once they have imported it."""

    functions: dict[Function | ast.Lambda, None] = field(default_factory=dict)
    classes: dict[ast.ClassDef, bool] = field(default_factory=dict)
    """Each with whether they make instances, or only receive some."""
    reads: dict[str, list[ast.Name]] = field(default_factory=dict)
    """Of globals, by name."""
    words: set[str] = field(default_factory=set)
    """The attributes that they use."""

    def run(self, node: ast.AST) -> bool:
        function = function_of(node)
        return function is not None and (function in self.functions or self.run(function))


@fact
def children_of(program: Program, launch: Launch) -> Children:
    found = Children()
    for run in launch.runs:
        for at in run.lookups:
            search = _Search(program, at)
            search.add(run.workers, called=True)
            search.add(_code_in(run.sent), called=False)
            search.finish()
            found.functions |= search.found.functions
            found.classes |= search.found.classes
            found.words |= search.found.words
            for name, reads in search.found.reads.items():
                found.reads[name] = sorted({*found.reads.get(name, ()), *reads}, key=start)
    return found


def _code_in(held: Contents) -> list[Code]:
    code = (item for item in held.possible if isinstance(item, Code))
    return sorted((item for item in code if item in held.certain or isinstance(item, ast.ClassDef)), key=start)


class _Search:
    def __init__(self, program: Program, at: Moment) -> None:
        self.found = Children()
        self._program = program
        self._at = at
        self._pending: list[Function | ast.Lambda] = []

    def add(self, code: Iterable[Code], *, called: bool) -> None:
        for item in code:
            if isinstance(item, ast.ClassDef):
                for class_ in lineage(item):
                    self.found.classes[class_] = called or self.found.classes.get(class_, False)
            elif item not in self.found.functions and program_of(item) is self._program:
                self.found.functions[item] = None
                self._pending.append(item)
                if isinstance(owner := parent(item), ast.ClassDef):
                    self.add([owner], called=False)

    def finish(self) -> None:
        while True:
            for class_, made in list(self.found.classes.items()):
                own = (s for s in class_.body if isinstance(s, Function))
                self.add([method for method in own if self._is_called(method.name, made)], called=True)
            if not self._pending:
                return
            while self._pending:
                self._enter(self._pending.pop())

    def _is_called(self, method: str, made: bool) -> bool:
        if method in _PARENT_SIDE:
            return made and method in _MAKERS
        is_special = method.startswith("__") and method.endswith("__")
        return is_special or method in self.found.words or _HOOKS.fullmatch(method) is not None

    def _enter(self, function: Function | ast.Lambda) -> None:
        self.found.words |= {node.attr for node in ast.walk(function) if isinstance(node, ast.Attribute)}
        for name in self._program.index.reads_in[function]:
            if isinstance(parent(name), ast.arg) or name is getattr(function, "returns", None):
                continue
            if function_of(name) and owner_of(name).parent is None:
                self.found.reads.setdefault(name.id, []).append(name)
            for binding in resolve(name, self._at):
                if isinstance(binding.node, Code):
                    self.add([binding.node], called=True)
                elif binding.is_global and binding.kind != "import":
                    self.add(_code_in(contents_of_variable(binding, self._at)), called=False)
