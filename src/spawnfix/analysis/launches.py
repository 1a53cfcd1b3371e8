"""The places where a program starts processes: how they start, what they are sent and what they can run."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from spawnfix.analysis import launchers
from spawnfix.analysis.contents import Contents, contents
from spawnfix.analysis.earlier_fixes import worker_modules
from spawnfix.analysis.flow import Moment, may_precede
from spawnfix.analysis.launchers import LAUNCHERS, MULTIPROCESSING, ON_CONTEXT, TASK_METHODS, Launcher
from spawnfix.analysis.moments import moments, names_bound_by, running, statements_leading_to
from spawnfix.analysis.names import bindings_behind, qualified
from spawnfix.analysis.program import Program, fact
from spawnfix.analysis.reach import Reach, reach
from spawnfix.analysis.start_methods import StartMethod, context_method, default_method, named_method
from spawnfix.analysis.tree import (
    Code,
    ancestors,
    argument,
    arguments,
    called_name,
    function_of,
    has_unpacking,
    program_of,
    start,
)
from spawnfix.analysis.values import constant, functions_behind, lineage, methods, origins

_Holder = ast.Tuple | ast.List | ast.Dict | ast.DictComp | ast.ListComp | ast.IfExp
_WORDS = {name.rpartition(".")[2] for name in LAUNCHERS}


@dataclass(eq=False)
class Send:
    """One call that hands things to the children: the launch itself, or a task for its pool."""

    launch: Launch
    call: ast.Call
    functions: list[ast.expr]
    data: list[ast.expr]

    @property
    def is_pickled(self) -> bool:
        launch = self.launch
        return launch.imports_main or launch.launcher.pickles_under_fork or self.call is not launch.call

    @cached_property
    def runs(self) -> list[Run]:
        return [Run(self, at) for at in moments(self.call)]


@dataclass(eq=False)
class Run:
    """A send at one moment. A launch in a function that three cells call has three."""

    send: Send
    at: Moment

    @cached_property
    def sent(self) -> Contents:
        send = self.send
        held = contents([*send.functions, *send.data], self.at)
        # The items of an iterable are sent, not the iterable.
        skipped = {o for d in send.data for o in origins(d, self.at)} if send.launch.takes_iterables(send) else set()
        lazy = {item for item in skipped if isinstance(item, ast.GeneratorExp | ast.Call)}
        own = {send.launch.subclass} if send.launch.subclass and send.call is send.launch.call else set()
        return Contents(held.possible | own, (held.certain - lazy) | own)

    @cached_property
    def workers(self) -> list[Code]:
        """The functions that the children call first, as far as they are the user's own."""
        found = [code for function in self.send.functions for code in functions_behind(function, self.at)]
        if (subclass := self.send.launch.subclass) and self.send.call is self.send.launch.call:
            found += methods(subclass, "run")
        return list(dict.fromkeys(found))

    @cached_property
    def starts(self) -> list[Moment]:
        """When the processes start, which is when a forked child would copy the program's variables."""
        launch = self.send.launch
        if launch.launcher.family == "loader":
            return self._iterations() or [self.at]
        if launch.launcher.family == "pool" and self.at not in (created := moments(launch.call)):
            return [m for m in created if m is None or may_precede(m, self.at)][-1:] or [self.at]
        return [self.at]

    def _iterations(self) -> list[Moment]:
        if self.at is None:
            return []
        call, program = self.send.call, program_of(self.at)
        holder = next(outer for outer in ancestors(call) if not isinstance(outer, _Holder))
        found: list[Moment] = [] if isinstance(holder, ast.Assign) and not function_of(call) else [self.at]
        found += _users(program, frozenset(names_bound_by(self.at))).get(call, ())
        return list(dict.fromkeys(found))

    @cached_property
    def lookups(self) -> list[Moment]:
        """The moments whose globals the children see."""
        family = self.send.launch.launcher.family
        if family == "loader":
            return self.starts
        if family == "process" and self.at is not None and not function_of(self.send.call):
            return self._started_by(self.at) or [self.at]
        return [self.at]

    def _started_by(self, created: ast.stmt) -> list[Moment]:
        return [*_starters(program_of(created), frozenset(names_bound_by(created))).get(self.send.call, ())]

    @cached_property
    def reaches(self) -> list[Reach]:
        """What the children can run and read, for each of `lookups`."""
        return [reach(self.sent, at) for at in self.lookups]


@fact
def _users(program: Program, names: frozenset[str]) -> dict[ast.AST, list[ast.stmt]]:
    """For each object that these globals can lead to, the statements that read a variable which holds it."""
    found: dict[ast.AST, list[ast.stmt]] = {}
    for statement in statements_leading_to(program, names):
        for item in set().union(*(held.possible for held in running(program, statement).variables.values())):
            found.setdefault(item, []).append(statement)
    return found


@fact
def _starters(program: Program, names: frozenset[str]) -> dict[ast.AST, list[Moment]]:
    """For each object that these globals can lead to, the moments at which its `start` is called."""
    leading = set(statements_leading_to(program, names))
    found: dict[ast.AST, list[Moment]] = {}
    for call in program.index.calls.get("start", ()):
        if isinstance(call.func, ast.Attribute) and not leading.isdisjoint(times := moments(call)):
            for item in contents([call.func.value], times[0]).possible:
                found.setdefault(item, []).append(times[0])
    return found


@dataclass(eq=False)
class Launch:
    call: ast.Call
    launcher: Launcher
    context: ast.expr | None = None
    """The `ctx` of `ctx.Pool()`."""
    subclass: ast.ClassDef | None = None
    """The program's own subclass of Process, if that is what is called."""
    tasks: list[ast.Call] = field(default_factory=list)

    def argument(self, parameter: launchers.Parameter | None) -> ast.expr | None:
        return argument(self.call, *parameter) if parameter and not self.subclass else None

    @property
    def count(self) -> ast.expr | None:
        return self.argument(self.launcher.count)

    @cached_property
    def starts_processes(self) -> bool:
        """False where the launcher is told to call the worker in this process."""
        if self.launcher.family == "loader":
            return self.count is not None and constant(self.count) != 0
        if self.launcher.family == "accelerate" and self.count is None and not has_unpacking(self.call):
            return program_of(self.call).mentions("xla", "TPU", "tpu")  # only a TPU needs no count
        if self.launcher is launchers.XLA_LAUNCH:
            return constant(argument(self.call, "debug_single_process", 3)) is not True
        return self.launcher.family not in ("xla", "accelerate") or constant(self.count) != 1

    @cached_property
    def chosen_method(self) -> StartMethod | None:
        """The start method that this launch itself names, or that its launcher always uses."""
        given = self.argument(self.launcher.method_argument)
        if given is not None and constant(given) is not None:
            return context_method(given) or named_method(given)
        if self.context is not None:
            return context_method(self.context)
        return StartMethod(self.launcher.method) if self.launcher.method else None

    @cached_property
    def start_method(self) -> StartMethod:
        if self.chosen_method:
            return self.chosen_method
        program = program_of(self.call)
        default = default_method(program, self.call)
        if default.name == "fork" and default.literal is None and function_of(self.call):
            for outer in launches(program):
                if outer.chosen_method and outer.method in ("spawn", "forkserver") and outer.reaches(self.call):
                    return StartMethod(outer.method)  # a spawned child spawns its own children
        return default

    @property
    def method(self) -> str:
        """ "fork", "spawn", "forkserver" or "unknown"."""
        return self.start_method.name

    @property
    def imports_main(self) -> bool:
        """Whether the children start afresh, and so have to import all that they run."""
        return self.method in ("spawn", "forkserver")

    @cached_property
    def sends(self) -> list[Send]:
        row = self.launcher
        functions = [value for parameter in row.functions if (value := self.argument(parameter))]
        data = [value for parameter in row.data if (value := self.argument(parameter))]
        unpacked = [k.value for k in self.call.keywords if k.arg is None and row.family != "loader"]
        found = [Send(self, self.call, functions, arguments(self.call) if self.subclass else data + unpacked)]
        for task in self.tasks:
            values = [*task.args, *(k.value for k in task.keywords if k.arg not in launchers.STAY_IN_PARENT)]
            function = argument(task, "func", 0) or argument(task, "fn")
            if called_name(task) == "run_in_executor":
                function, values = argument(task, "func", 1), values[1:]
            found.append(Send(self, task, [function] if function else [], [v for v in values if v is not function]))
        return found

    def takes_iterables(self, send: Send) -> bool:
        return "map" in called_name(send.call) or self.launcher.family == "map"

    @property
    def runs(self) -> list[Run]:
        return [run for send in self.sends for run in send.runs]

    @property
    def workers(self) -> list[Code]:
        return list(dict.fromkeys(worker for run in self.runs for worker in run.workers))

    def reaches(self, node: ast.AST) -> bool:
        """Whether the children can run this node."""
        return any(found.covers(node) for run in self.runs for found in run.reaches)

    def nodes(self) -> Iterator[ast.AST]:
        """Every node of the code that the children can run, in this program and its neighbours."""
        whole = Reach({code: None for run in self.runs for found in run.reaches for code in found.code})
        return whole.nodes()


@fact
def launch_calls(program: Program) -> list[Launch]:
    """Every call of a launcher in reading order, even those that start no process."""
    if not program.mentions(*_WORDS) and not worker_modules(program):
        return []
    index = program.index
    subclasses = _subclass_names(program)
    words = _WORDS | program.aliases(_WORDS) | set(subclasses)
    calls = sorted((call for word in words for call in index.calls.get(word, ())), key=start)
    found = {call: launch for call in calls if (launch := _launch(call))}
    if any(launch.launcher.family in TASK_METHODS for launch in found.values()):
        for word in {"run_in_executor"}.union(*TASK_METHODS.values()):
            for task in index.calls.get(word, ()):
                pool = argument(task, "executor", 0) if word == "run_in_executor" else getattr(task.func, "value", None)
                for origin in _pools(pool) if pool else ():
                    if origin in found and found[origin].launcher.family in TASK_METHODS:
                        found[origin].tasks.append(task)
    for launch in found.values():
        launch.tasks.sort(key=start)
    return list(found.values())


@fact
def launches(program: Program) -> list[Launch]:
    """The launches that start processes."""
    return [launch for launch in launch_calls(program) if launch.starts_processes]


def _pools(node: ast.AST) -> Iterator[ast.Call]:
    for origin in origins(node):
        if isinstance(origin, ast.Call):
            is_wrapped = called_name(origin) in ("closing", "enter_context") and origin.args
            yield from _pools(origin.args[0]) if is_wrapped else [origin]


def _launch(call: ast.Call) -> Launch | None:
    if launcher := LAUNCHERS.get(qualified(call.func)):
        return Launch(call, launcher)
    if context := _context_of(call.func):
        return Launch(call, ON_CONTEXT[called_name(call)], context)
    for class_ in (binding.node for binding in bindings_behind(call.func)[:1]):
        if isinstance(class_, ast.ClassDef) and (base := _process_base(class_)):
            return Launch(call, launchers.PROCESS, _context_of(base), class_)
    return None


def _context_of(node: ast.expr) -> ast.expr | None:
    if not isinstance(node, ast.Attribute) or node.attr not in ON_CONTEXT:
        return None
    getters = [f"{module}.get_context" for module in MULTIPROCESSING]
    is_context = any(isinstance(o, ast.Call) and qualified(o.func) in getters for o in origins(node.value))
    return node.value if is_context else None


def _subclass_names(program: Program) -> set[str]:
    """The names under which the program has subclasses of Process: its own, and those that it has moved out."""
    modules = [module for module in (program, *worker_modules(program).values()) if module.mentions("Process")]
    classes = (code for module in modules for code in module.index.inner if isinstance(code, ast.ClassDef))
    return {class_.name for class_ in classes if _process_base(class_)}


def _process_base(class_: ast.ClassDef) -> ast.expr | None:
    bases = (base for ancestor in lineage(class_) for base in ancestor.bases)
    return next((b for b in bases if _context_of(b) or LAUNCHERS.get(qualified(b)) is launchers.PROCESS), None)
