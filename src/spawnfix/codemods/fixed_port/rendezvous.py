"""Where the ranks of a launch meet: the places that give them an address and a port."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from spawnfix.codemods.fixed_port.spelled import Spelled, spelled
from spawnfix.documents.syntax import MagicCall
from spawnfix.old import (
    child_nodes,
    constant,
    functions_behind,
    imported_modules,
    may_precede,
    origins,
    parent_statements,
    program_of,
    qualified_name,
    resolve_across_imports,
)
from spawnfix.processes.launches import Launch
from spawnfix.processes.streams import is_unconditional
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import returned
from spawnfix.syntax.guards import under_main_guard
from spawnfix.syntax.nodes import (
    Function,
    ancestors,
    argument,
    called_name,
    function_of,
    parent,
    start,
    statement_of,
    text,
)

PORT, ADDRESS = "MASTER_PORT", "MASTER_ADDR"
JOINERS = frozenset(
    {"init_process_group", "init_rpc", "init_distributed", "init_device_mesh", "Accelerator", "PartialState"}
)
THIS_MACHINE = re.compile(r"localhost|127(\.\d+){3}|0\.0\.0\.0|\[?::1\]?")
_URL = re.compile(r"tcp://(.+):(\d+)")
_OTHER_NODES = re.compile(r"(?i)node|\bnr\b|machine|host|slurm|ompi_|pmi_|offset")


@dataclass(frozen=True)
class Setting:
    """One place that sets an environment variable, or gives a URL to meet at."""

    node: ast.expr
    """The item that is assigned, the call, or the URL's expression."""
    value: ast.expr | str
    """A string for the text after `%env`."""
    is_url: bool = False

    @property
    def only_if_unset(self) -> bool:
        if isinstance(self.node, ast.Call) and called_name(self.node) == "setdefault":
            return True
        tests = [text(outer.test) for outer in ancestors(self.node) if isinstance(outer, ast.If)]
        return not self.is_url and any(PORT in test for test in tests)


@fact
def settings_of(program: Program, variable: str) -> list[Setting]:
    if not program.mentions(variable):
        return []
    found = [
        Setting(store, value)
        for store in program.index.stores
        if isinstance(store, ast.Subscript) and qualified_name(store.value) == "os.environ"
        if constant(store.slice) == variable and (value := _assigned(store))
    ]
    for call in (call for word in ("setdefault", "putenv", "update") for call in program.index.calls.get(word, ())):
        match qualified_name(call.func), call.args:
            case "os.environ.setdefault" | "os.putenv", [key, value] if constant(key) == variable:
                found.append(Setting(call, value))
            case "os.environ.update", _:
                given = argument(call, variable)
                found += [Setting(call, value) for value in ([given] if given else _entries(call, variable))]
    for call in program.index.calls.get("get_ipython", ()):
        is_env = isinstance(call, MagicCall) and call.magic.name in ("env", "set_env")
        if isinstance(call, MagicCall) and is_env and (got := re.match(rf"{variable}[\s=]+(\S+)", call.magic.argument)):
            found.append(Setting(call, call.args[0] if call.args else got[1]))
    return sorted(found, key=lambda setting: start(setting.node))


def _assigned(target: ast.expr) -> ast.expr | None:
    statement, group = statement_of(target), parent(target)
    if not isinstance(statement, ast.Assign):
        return None
    if isinstance(group, ast.Tuple) and isinstance(statement.value, ast.Tuple):
        return dict(zip(group.elts, statement.value.elts, strict=False)).get(target)
    return statement.value


def _entries(update: ast.Call, variable: str) -> Iterator[ast.expr]:
    for table in origins(update.args[0]) if update.args else ():
        if isinstance(table, ast.Dict):
            yield from (value for key, value in zip(table.keys, table.values, strict=True) if constant(key) == variable)
        elif isinstance(table, ast.Call) and (value := argument(table, variable)):
            yield value


@fact
def _by_node(module: Program, variable: str) -> dict[ast.AST, list[Setting]]:
    return {node: list(group) for node, group in groupby(settings_of(module, variable), lambda s: s.node)}


@fact
def _by_function(module: Program, variable: str) -> dict[ast.AST | None, list[Setting]]:
    found: dict[ast.AST | None, list[Setting]] = {}
    for setting in settings_of(module, variable):
        found.setdefault(function_of(setting.node), []).append(setting)
    return found


@fact
def _on_import(module: Program, variable: str) -> list[Setting]:
    unindented = [] if module.in_kernel else _by_function(module, variable).get(None, [])
    return [setting for setting in unindented if not under_main_guard(setting.node)]


@fact
def _run_by(program: Program, module: Program, variable: str) -> list[tuple[Setting, ast.stmt]]:
    """A module's settings that the program runs in its own process, each with the first statement that does."""
    return [(s, found[0]) for s in settings_of(module, variable) if (found := parent_statements(program, s.node))]


@dataclass(eq=False)
class Rendezvous:
    launch: Launch

    def spelled(self, setting: Setting) -> list[Spelled]:
        if isinstance(setting.value, str):
            return [Spelled(setting.value, (setting.node,))]
        return spelled(setting.value, self.launch)

    def ports(self, setting: Setting) -> frozenset[str]:
        """The numbers that the code spells out here; none if the port can also come from somewhere else."""
        found = set()
        for choice in self.spelled(setting):
            url = _URL.fullmatch(choice.value or "") if setting.is_url else None
            port = url[2] if url else choice.value or ""
            if not re.fullmatch(r"[1-9][0-9]*", port) or choice.variable not in (None, PORT):
                return frozenset()
            found.add(port)
        return frozenset(found)

    def differs_by_rank(self, setting: Setting) -> bool:
        """Whether each child draws a port of its own here, at random or from the system."""
        value, count = setting.value, self.launch.count
        if isinstance(value, str) or setting.is_url or setting.only_if_unset or self.launch.launcher.family != "torch":
            return False
        if count is None or constant(count) == 1 or not self.joins or "1" in self.sizes:
            return False
        while isinstance(value, ast.Call) and qualified_name(value.func) == "str" and value.args:
            value = value.args[0]
        made = [b.value for b in resolve_across_imports(value)] if isinstance(value, ast.Name) else [value]
        is_own = all(call and function_of(call) is function_of(setting.node) and _draws_port(call) for call in made)
        return bool(made) and is_own and is_unconditional(statement_of(setting.node))

    @cached_property
    def sizes(self) -> set[str | None]:
        """The world sizes with which the children join; None stands for one that is not spelled out."""
        given = [argument(join, "world_size", 3) for join in self.joins]
        return {None for size in given if not size} | {c.value for s in given if s for c in spelled(s, self.launch)}

    def gives_way(self, setting: Setting) -> bool:
        """Whether a MASTER_PORT that is already set wins over this setting."""
        return setting.only_if_unset or all(choice.variable == PORT for choice in self.spelled(setting))

    @cached_property
    def joins(self) -> list[ast.Call]:
        """The calls by which the children join a group."""
        return [n for n in child_nodes(self.launch) if isinstance(n, ast.Call) and called_name(n) in JOINERS]

    @cached_property
    def _init_methods(self) -> list[Setting]:
        found: list[ast.expr | None] = []
        for node in child_nodes(self.launch):
            match node:
                case ast.Call() if called_name(node) in JOINERS or called_name(node).endswith("RpcBackendOptions"):
                    position = 1 if called_name(node) == "init_process_group" else None
                    found.append(argument(node, "init_method", position) or argument(node, "store"))
                case ast.Assign(targets=[ast.Attribute(attr="init_method")]) if "option" in text(node).lower():
                    found.append(node.value)
        given = [Setting(value, value, is_url=True) for value in found if value and constant(value) is not None]
        return [s for s in given if any(choice.value not in ("env://", "xla://") for choice in self.spelled(s))]

    @cached_property
    def urls(self) -> list[Setting]:
        return [setting for setting in self._init_methods if self.ports(setting)]

    @property
    def reads_environment(self) -> bool:
        """Whether some group is formed by MASTER_PORT, rather than by a URL, a file or a store."""
        if self.joins:
            return len(self.joins) > len(self._init_methods) or any(
                choice.variable == PORT for url in self.urls for choice in self.spelled(url)
            )
        return self.launch.launcher.family == "torch" and bool(self.in_children(PORT))

    @cached_property
    def modules(self) -> list[Program]:
        program = program_of(self.launch.call)
        reached = (program_of(node) for node in child_nodes(self.launch) if isinstance(node, Function))
        return list(dict.fromkeys([*imported_modules(program), *reached, program]))

    def in_children(self, variable: str) -> list[Setting]:
        found: list[Setting] = []
        nodes, imports_main = child_nodes(self.launch), self.launch.imports_main
        for module in self.modules:
            found += _on_import(module, variable) if imports_main else ()
            if by_node := _by_node(module, variable):
                found += [setting for node in nodes if node in by_node for setting in by_node[node]]
        return found

    def in_parent(self, variable: str) -> list[Setting]:
        """Those that can have run by the time of the launch; the launching function's own come last."""
        call = self.launch.call
        program, function = program_of(call), function_of(call)
        found: list[Setting] = []
        for module in self.modules:
            found += _on_import(module, variable) if module is not program else ()
            for setting, first in _run_by(program, module, variable):
                is_apart = function_of(setting.node) is not function
                if is_apart and any(may_precede(first, run.at) for run in self.launch.runs):
                    found.append(setting)
        # A function that nothing here calls can still set the variable through a helper.
        earlier = (
            [n for n in ast.walk(function) if isinstance(n, ast.Call) and start(n) < start(call)] if function else []
        )
        helpers = [helper for other in earlier for helper in functions_behind(other.func)]
        for helper in helpers:
            found += _by_function(program_of(helper), variable).get(helper, ())
        found += [s for s in _by_function(program, variable).get(function, ()) if start(s.node) < start(call)]
        return list(dict.fromkeys(found))

    @cached_property
    def is_on_one_machine(self) -> bool:
        """Whether the address is this machine's, and no rank is started by anything but this program."""
        hosts = [_URL.sub(r"\1", choice.value or "") for url in self.urls for choice in self.spelled(url)]
        family = self.launch.launcher.family
        if self.reads_environment:
            addresses = [*self.in_children(ADDRESS), *self.in_parent(ADDRESS)]
            hosts += [choice.value or "" for address in addresses for choice in self.spelled(address)]
            if not hosts and family not in ("xla", "accelerate"):
                return False
        if family == "xla" and not program_of(self.launch.call).in_kernel:
            return False  # the same script may run on every host of a TPU pod
        return all(THIS_MACHINE.fullmatch(host) for host in hosts) and not self._has_other_ranks()

    def _has_other_ranks(self) -> bool:
        ranks: list[ast.expr | str | None] = [setting.value for setting in self.in_children("RANK")]
        ranks += [argument(join, "rank", 4 if called_name(join) == "init_process_group" else 2) for join in self.joins]
        sizes = [size for join in self.joins if (size := argument(join, "world_size", 3))]
        for value in (value for value in (*ranks, *sizes) if isinstance(value, ast.expr)):
            for source in (node for choice in spelled(value, self.launch) for node in choice.nodes):
                if isinstance(source, ast.expr) and _OTHER_NODES.search(re.sub(r"per_\w+", "", text(source))):
                    return True
                if value in ranks and (_is_flag(source) or "argv" in text(source)):
                    return True
        count = constant(self.launch.count) if self.launch.count else 1
        if self.launch.launcher.family != "torch" or not isinstance(count, int):
            return False
        totals = [choice.value or "" for size in sizes for choice in spelled(size, self.launch)]
        return bool(totals) and all(total.isdigit() and int(total) > count for total in totals)


def _draws_port(call: ast.expr) -> bool:
    if not isinstance(call, ast.Call):
        return False
    if qualified_name(call.func) in ("random.randint", "random.randrange"):
        return not program_of(call).mentions("seed")
    pickers = [f for f in functions_behind(call.func) if isinstance(f, Function) and not f.decorator_list]
    return any("getsockname" in text(value) for picker in pickers for value in returned(picker))


def _is_flag(node: ast.AST) -> bool:
    """Whether a rank is, or is computed from, an option such as `args.rank`."""
    parts = (part for part in ast.walk(node) if isinstance(part, ast.Attribute) and "rank" in part.attr)
    return any(
        isinstance(part.value, ast.Name) and part.value.id != "self" and not qualified_name(part) for part in parts
    )
