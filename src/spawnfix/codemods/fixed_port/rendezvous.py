"""Where the ranks of a launch meet: the places that give them an address and a port."""

import ast
import re
from dataclasses import dataclass
from functools import cached_property

from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.semantics.order import Route
from spawnfix.semantics.strings import Text
from spawnfix.syntax.guards import is_main_only
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import argument, called_name, function_of, last_word, reading_order

PORT, ADDRESS = "MASTER_PORT", "MASTER_ADDR"
JOINERS = ("init_process_group", "init_rpc", "init_distributed", "init_device_mesh", "Accelerator", "PartialState")
URL = re.compile(r"tcp://(?P<host>.+):(?P<port>\d+)")
_NUMBER = re.compile(r"[1-9][0-9]*")
RPC_OPTIONS = "RpcBackendOptions"


@dataclass(frozen=True)
class Origin:
    """One place that gives the ranks a part of their meeting point: it sets a variable, or it is a URL."""

    node: ast.expr
    """This is the item that is assigned, the call that sets it, or the URL's expression."""
    value: ast.expr | str | None
    only_if_unset: bool = False
    is_url: bool = False


def origins_in(program: Program, module: Module, variable: str) -> list[Origin]:
    """Returns the places in a module that set the variable."""
    writes = program.environment_writes(variable, module)
    return [Origin(write.node, write.value, write.only_if_unset) for write in writes]


@dataclass(eq=False)
class Rendezvous:
    """How the children of one launch find each other."""

    program: Program
    launch: Launch

    def texts(self, value: ast.expr) -> list[Text]:
        """Returns what an expression can spell during this launch, in the parent or in a child."""
        found = []
        for run in self.launch.runs:
            found += self.program.strings(value, run.inside)
        return list(dict.fromkeys(found))

    def texts_of(self, origin: Origin) -> list[Text]:
        if isinstance(origin.value, ast.expr):
            return self.texts(origin.value)
        return [Text(origin.value, (origin.node,))]

    def ports(self, origin: Origin) -> frozenset[str]:
        """Returns the numbers that the code spells out here, or none if the port can also come from elsewhere."""
        found = set()
        for text in self.texts_of(origin):
            port = text.value or ""
            if origin.is_url and (url := URL.fullmatch(port)):
                port = url["port"]
            if not _NUMBER.fullmatch(port) or text.variable not in (None, PORT):
                return frozenset()
            found.add(port)
        return frozenset(found)

    def gives_way(self, origin: Origin) -> bool:
        """Tells whether a MASTER_PORT that is already set wins over this."""
        return origin.only_if_unset or all(text.variable == PORT for text in self.texts_of(origin))

    @cached_property
    def joins(self) -> list[ast.Call]:
        """The children join a group by these calls."""
        return [call for call in self.child_calls if called_name(call) in JOINERS and self.launch.children_run(call)]

    @cached_property
    def child_calls(self) -> list[ast.Call]:
        return [node for node in self.launch.child_nodes if isinstance(node, ast.Call)]

    @cached_property
    def sizes(self) -> set[str | None]:
        """The children join with these world sizes. None stands for one that is not spelled out."""
        found: set[str | None] = set()
        for join in self.joins:
            if size := world_size_of(join):
                found.update(text.value for text in self.texts(size))
            else:
                found.add(None)
        return found

    @cached_property
    def init_methods(self) -> list[Origin]:
        """These URLs, files and stores take the place of the environment."""
        found = []
        for value in filter(None, map(self._init_method_in, self.launch.child_nodes)):
            if not self.launch.children_run(value) or self.program.constant(value) is None:
                continue
            if any(text.value not in ("env://", "xla://") for text in self.texts(value)):
                found.append(Origin(value, value, is_url=True))
        return found

    def _init_method_in(self, node: ast.AST) -> ast.expr | None:
        match node:
            case ast.Call() if called_name(node) in JOINERS or called_name(node).endswith(RPC_OPTIONS):
                return init_method_of(node)
            case ast.Assign(targets=[ast.Attribute(attr="init_method", value=owner)]):
                makers = [made.func for made in self.program.origins(owner) if isinstance(made, ast.Call)]
                if any(last_word(maker).endswith(RPC_OPTIONS) for maker in makers):
                    return node.value
        return None

    @cached_property
    def urls(self) -> list[Origin]:
        """These URLs have a fixed port."""
        return [origin for origin in self.init_methods if self.ports(origin)]

    @property
    def reads_environment(self) -> bool:
        """Whether some group is formed by MASTER_PORT, rather than by a URL, a file or a store."""
        if not self.joins:
            # A library may join for ranks that were given a port.
            return self.launch.launcher.torchrun_replaces and bool(self.set_in_children(PORT))
        return bool(self.joins_by_environment) or any(map(self._takes_port_from_variable, self.urls))

    @cached_property
    def joins_by_environment(self) -> list[ast.Call]:
        """These joins are given no URL, file or store: neither as an argument, nor in the options of RPC."""
        given = {origin.node for origin in self.init_methods}
        in_options = given - set(map(init_method_of, self.joins))
        found = []
        for join in self.joins:
            has_options = called_name(join) == "init_rpc" and argument(join, "rpc_backend_options", 4)
            if init_method_of(join) not in given and not (has_options and in_options):
                found.append(join)
        return found

    def _takes_port_from_variable(self, url: Origin) -> bool:
        return any(text.variable == PORT for text in self.texts_of(url))

    @property
    def childrens_ports(self) -> list[Origin]:
        return [*self.urls, *self.set_in_children(PORT)]

    def set_in_children(self, variable: str) -> list[Origin]:
        """Returns the places at which a child sets a variable: as it imports a module, or in the code that it runs."""
        origins = self._candidates(variable)
        on_import = [origin for origin in origins if self.runs_on_import(origin.node)]
        return on_import + [origin for origin in origins if self.launch.children_run(origin.node)]

    def runs_on_import(self, node: ast.AST) -> bool:
        """Tells whether each child runs the node as it imports the node's module anew."""
        if not self.launch.imports_main or function_of(node) or module_of(node).in_kernel:
            return False
        return not is_main_only(node) and not self.program.never_runs(node)

    def set_in_parent(self, variable: str) -> list[Origin]:
        """Returns the places that can have set a variable before the children start, the latest last."""
        outer_launches = [run.within.launch for run in self.launch.runs if run.within]
        found: list[Origin] = []
        for launch in dict.fromkeys([*outer_launches, self.launch]):
            latest = {}
            for origin in self._candidates(variable):
                if routes := self._routes_before(launch, origin.node):
                    latest[origin] = max(map(_time_of, routes))
            found += sorted(latest, key=latest.__getitem__)
        return found

    def _routes_before(self, launch: Launch, node: ast.AST) -> list[Route]:
        found = launch.routes_before(node)
        if self.program.in_kernel and any(run.at is None for run in launch.runs):
            # No cell calls the launching function yet. One that does comes after all the others.
            found += self.program.routes(node)
        return found

    def _candidates(self, variable: str) -> list[Origin]:
        found = []
        for module in dict.fromkeys([*self.program.modules_naming(variable), *self.child_modules, self.program.main]):
            found += origins_in(self.program, module, variable)
        return sorted(found, key=lambda origin: reading_order(origin.node))

    @cached_property
    def child_modules(self) -> list[Module]:
        """The children run functions of these modules."""
        found: list[Module] = []
        for graph in self.launch.children:
            found += map(module_of, graph.functions)
        return list(dict.fromkeys(found))


def _time_of(route: Route) -> tuple[bool, tuple[tuple[int, int, int], ...]]:
    """Returns a key that sorts what a module runs at its top level before what an outside caller makes it run."""
    return function_of(route.first) is not None, route.position


def init_method_of(join: ast.Call) -> ast.expr | None:
    position = 1 if called_name(join) == "init_process_group" else None
    return argument(join, "init_method", position) or argument(join, "store")


def world_size_of(join: ast.Call) -> ast.expr | None:
    return argument(join, "world_size", 3)


def rank_of(join: ast.Call) -> ast.expr | None:
    return argument(join, "rank", 4 if called_name(join) == "init_process_group" else 2)
