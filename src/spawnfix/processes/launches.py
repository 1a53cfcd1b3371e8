"""The places where a program starts processes: how they start, what they are sent and what they can run."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from spawnfix.analysis.moments import moments, names_bound_by, running, statements_leading_to
from spawnfix.analysis.program import Program, fact
from spawnfix.libraries import launchers
from spawnfix.libraries.launchers import Handover, Launcher
from spawnfix.processes.start_methods import StartMethod, context_method, default_method, named_method
from spawnfix.semantics.contents import Contents, contents
from spawnfix.semantics.launch_sites import launch_sites, pool_tasks
from spawnfix.semantics.names import resolve_across_imports
from spawnfix.semantics.needs import Reach, reach
from spawnfix.semantics.values import UNKNOWN, constant, entries, functions_behind, methods, origins
from spawnfix.settings import Platform
from spawnfix.syntax.flow import Moment, may_precede
from spawnfix.syntax.nodes import (
    Code,
    ancestors,
    argument,
    arguments,
    function_of,
    has_unpacking,
    program_of,
)

_Holder = ast.Tuple | ast.List | ast.Dict | ast.DictComp | ast.ListComp | ast.IfExp


@dataclass(eq=False)
class Send:
    """One call that hands things to the children: the launch itself, or a task for its pool."""

    launch: Launch
    call: ast.Call
    functions: list[ast.expr]
    data: list[ast.expr]

    @property
    def is_task(self) -> bool:
        return self.call is not self.launch.call

    @property
    def handover(self) -> Handover:
        row = self.launch.launcher
        return row.tasks.get(self.launch.tasks.get(self.call, ""), row)

    def argument(self, parameter: launchers.Parameter | None) -> ast.expr | None:
        if not self.is_task:
            return self.launch.argument(parameter)
        return argument(self.call, *parameter) if parameter else None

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
        lazy: set[ast.AST] = {item for item in skipped if isinstance(item, ast.GeneratorExp | ast.Call)}
        lazy |= {
            b.node for item in skipped if isinstance(item, ast.Call) for b in resolve_across_imports(item.func, self.at)
        }
        lazy -= contents(send.functions, self.at).certain if lazy else set()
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
        if family in ("loader", "pool"):
            return self.starts
        if family == "process" and self.at is not None and not function_of(self.send.call):
            return self._started_by(self.at) or [self.at]
        return [self.at]

    def _started_by(self, created: ast.stmt) -> list[Moment]:
        return [*_starters(program_of(created), frozenset(names_bound_by(created))).get(self.send.call, ())]

    @cached_property
    def reaches(self) -> list[Reach]:
        """What the children can run and read, for each of `lookups`."""
        found = [reach(self.sent, at) for at in self.lookups]
        saved, loads = _through_files(program_of(self.send.call))
        if any(each.covers(load) for each in found for load in loads):
            held = Contents(self.sent.possible | contents(saved, None).possible)
            return [
                reach(Contents(frozenset(i for i in held.possible if may_precede(i, at))), at) for at in self.lookups
            ]
        return found


@fact
def _through_files(program: Program) -> tuple[list[ast.expr], list[ast.Call]]:
    """The objects that the program pickles to files, and the calls that may read them back."""
    saved = [call.args[0] for call in program.calls_to("pickle.dump", "torch.save", "joblib.dump") if call.args]
    return saved, program.calls_to("pickle.load", "torch.load", "joblib.load") if saved else []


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
    is_indirect: bool = False
    """The launcher is called through a variable, a `partial` or a subclass, so the call cannot simply be rewritten."""
    tasks: dict[ast.Call, str] = field(default_factory=dict)
    """The calls that give its pool work, each with the method's name."""

    def argument(self, parameter: launchers.Parameter | None) -> ast.expr | None:
        """As written in the call, or in a dict that it unpacks."""
        if not parameter or self.subclass:
            return None
        unpacked = (k.value for k in self.call.keywords if k.arg is None)
        inside = [value for table in unpacked for value in entries(table, parameter[0]) if isinstance(value, ast.expr)]
        return argument(self.call, *parameter) or next((v for v in inside if constant(v) != 0), None)

    @property
    def count(self) -> ast.expr | None:
        return self.argument(self.launcher.count)

    @cached_property
    def starts_processes(self) -> bool:
        """False where the launcher is told to call the worker in this process."""
        if self.launcher.family == "loader":
            return self.count is not None and constant(self.count) != 0 and not _is_zero_here(self.count)
        if self.launcher.family == "accelerate" and self.count is None and not has_unpacking(self.call):
            return program_of(self.call).mentions("torch_xla", "TPU", "tpu-client")  # only a TPU needs no count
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
        if self.launcher.family == "executor" and constant(argument(self.call, "max_tasks_per_child")) not in (
            None,
            UNKNOWN,
        ):
            return StartMethod("spawn")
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
        data += self.call.args[row.rest :] if row.rest else []
        unpacked = [k.value for k in self.call.keywords if k.arg is None and row.family != "loader" and not functions]
        found = [Send(self, self.call, functions, arguments(self.call) if self.subclass else data + unpacked)]
        for task, method in self.tasks.items():
            values = [
                *task.args,
                *(
                    k.value
                    for k in task.keywords
                    if k.arg not in ("callback", "error_callback", "chunksize", "timeout")
                ),
            ]
            function = argument(task, "func", 0) or argument(task, "fn")
            if method == "run_in_executor":
                function, values = argument(task, "func", 1), values[1:]
            found.append(Send(self, task, [function] if function else [], [v for v in values if v is not function]))
        return found

    def takes_iterables(self, send: Send) -> bool:
        return "map" in self.tasks.get(send.call, "") or self.launcher.family == "map"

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


def _is_zero_here(count: ast.expr) -> bool:
    """Whether the author has turned workers off for this platform, as in `0 if os.name == "nt" else 4`."""
    words = {Platform.WINDOWS: "win32|windows|'nt'|'win'|linux", Platform.MACOS: "darwin|linux"}
    pattern = words.get(program_of(count).target.platform)
    zeros = [origin for origin in origins(count) if constant(origin) == 0]
    tests = (outer.test for zero in zeros for outer in ancestors(zero) if isinstance(outer, ast.If | ast.IfExp))
    return pattern is not None and any(re.search(pattern, ast.unparse(test).lower()) for test in tests)


@fact
def launch_calls(program: Program) -> list[Launch]:
    """Every call of a launcher in reading order, even those that start no process."""
    found = {site.call: Launch(*site) for site in launch_sites(program)}
    if pools := {call for call, launch in found.items() if launch.launcher.tasks}:
        for task, method, pool in pool_tasks(program, pools):
            found[pool].tasks[task] = method
    return list(found.values())


@fact
def launches(program: Program) -> list[Launch]:
    """The launches that start processes."""
    return [launch for launch in launch_calls(program) if launch.starts_processes]
