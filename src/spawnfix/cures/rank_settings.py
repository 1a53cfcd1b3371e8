"""Where the ranks of a launch set an address, a port or a rank of their own, which under torchrun they must not."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from spawnfix.libraries.state import RENDEZVOUS_VARIABLES
from spawnfix.processes.counts import option_default
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.semantics.values import entries
from spawnfix.syntax.conditions import UNKNOWN
from spawnfix.syntax.facts import fact
from spawnfix.syntax.guards import is_main_only
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import (
    argument,
    called_name,
    function_of,
    parent,
    reading_order,
)

_URL_TAKERS = ("init_process_group", "init_distributed", "TensorPipeRpcBackendOptions", "InitProcessGroupKwargs")
_NEED_NO_PORT = ("env://", "file:", "xla://")


@dataclass(frozen=True)
class Override:
    """One place at which a rank would replace the value that torchrun has given a variable."""

    variable: str
    node: ast.expr
    """This is the item that is assigned, the call that sets it, or the `os.environ` before a `|=`."""
    value: ast.expr | None


def modules_run(program: Program, launch: Launch) -> list[Module]:
    """Returns the program's own module, and the user's other modules in which the children run code."""
    modules = [program.main]
    for graph in launch.children:
        modules += map(module_of, graph.functions)
    return list(dict.fromkeys(modules))


def group_set_ups(program: Program, launch: Launch) -> list[ast.Call]:
    """Returns the children's calls of `init_process_group`."""
    found: list[ast.Call] = []
    for module in modules_run(program, launch):
        calls = program.calls_to("torch.distributed.init_process_group", module=module)
        found += filter(launch.children_run, calls)
    return found


def modules_with(program: Program, launch: Launch, word: str) -> list[Module]:
    return list(dict.fromkeys([*modules_run(program, launch), *program.modules_naming(word)]))


def ranks_run(program: Program, launch: Launch, node: ast.AST) -> bool:
    return launch.children_run(node) or runs_before_worker(program, launch, node)


def runs_before_worker(program: Program, launch: Launch, node: ast.AST) -> bool:
    """Each rank runs all of a script. Of a notebook's code, it only imports modules."""
    if not program.in_kernel:
        return bool(launch.routes_before(node))
    module = module_of(node)
    if module.in_kernel or function_of(node) or is_main_only(node):
        return False
    return module in modules_run(program, launch)


@fact
def overrides(program: Program, launch: Launch) -> list[Override]:
    """Returns the places at which the ranks would replace a variable of torchrun's, in reading order."""
    found = []
    for variable in RENDEZVOUS_VARIABLES:
        for module in modules_with(program, launch, variable):
            for override in _overrides_in(program, module, variable):
                if ranks_run(program, launch, override.node) and not _keeps_value(program, override):
                    found.append(override)
    return sorted(found, key=lambda override: reading_order(override.node))


def _overrides_in(program: Program, module: Module, variable: str) -> Iterator[Override]:
    for write in program.environment_writes(variable, module):
        if not write.only_if_unset and not isinstance(write.value, str):
            yield Override(variable, write.node, write.value)
    for store in module.index.stores:
        merge = parent(store)
        if isinstance(merge, ast.AugAssign) and program.qualified_name(store) == "os.environ":
            for value in entries(program, merge.value, variable):
                yield Override(variable, store, value)


def _keeps_value(program: Program, override: Override) -> bool:
    """Tells whether the value is the variable's own, as in `os.environ["RANK"] = os.getenv("RANK", "0")`."""
    if override.value is None:
        return False
    reads = program.environment_reads(override.variable, module_of(override.value))
    return override.value in reads


@fact
def own_urls(program: Program, launch: Launch) -> list[ast.expr]:
    """Returns each `init_method` of the children that is or may be a `tcp://` URL."""
    found = []
    for node in launch.child_nodes:
        for url in _init_methods_in(program, node):
            if launch.children_run(node) and _may_be_tcp(program, url):
                found.append(url)
    return list(dict.fromkeys(found))


def _init_methods_in(program: Program, node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Call() if _takes_url(program, node):
            position = 1 if _library_word(program, node) == "init_process_group" else None
            if url := argument(node, "init_method", position):
                return [url]
            found = []
            for keyword in node.keywords:
                if keyword.arg is None:
                    found += entries(program, keyword.value, "init_method")
            return found
        case ast.Assign(targets=[ast.Attribute(attr="init_method", value=owner)]):
            if any(isinstance(made, ast.Call) and _takes_url(program, made) for made in program.origins(owner)):
                return [node.value]
    return []


def _library_word(program: Program, call: ast.Call) -> str:
    return program.qualified_name(call.func).rpartition(".")[2] or called_name(call)


def _takes_url(program: Program, call: ast.Call) -> bool:
    return _library_word(program, call) in _URL_TAKERS and not program.code_behind(call.func)


def _may_be_tcp(program: Program, url: ast.expr) -> bool:
    """What cannot be worked out counts, since `env://` is right under torchrun in any case."""
    for origin in program.origins(url) or [url]:
        given = option_default(program, origin)
        if given is UNKNOWN:
            given = program.constant(origin)
        if given is None:
            continue
        starts = [given] if isinstance(given, str) else [each.prefix for each in program.strings(origin)]
        if not all(each.startswith(_NEED_NO_PORT) for each in starts):
            return True
    return False
