"""Makes the ranks of a launch meet where torchrun tells them to."""

import ast

from spawnfix.cures.remedy import Blocker
from spawnfix.documents.edits import Edit
from spawnfix.editing.statements import replace
from spawnfix.editing.style import literal
from spawnfix.libraries.state import ADDRESS_VARIABLES
from spawnfix.processes.environment import EnvironmentWrite
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import argument, parent, text, walk, where


def address_edits(program: Program, launch: Launch) -> list[Edit]:
    """Returns the edits after which the ranks use torchrun's address in the place of their own."""
    return [_yield_to_torchrun(address) for address in _own_addresses(program, launch)]


def address_blocker(program: Program, launch: Launch) -> Blocker | None:
    """Returns an address that no edit can make yield to torchrun's."""
    for write in _address_writes(program, launch):
        if not write.only_if_unset and not _plain_assignment(write):
            cause = f"This launch ({where(write.node)}) sets an address in a way that would override torchrun's"
            return Blocker(cause, advice="use another strategy")
    return None


def _yield_to_torchrun(address: ast.Assign | ast.expr) -> Edit:
    match address:
        case ast.Assign(targets=[ast.Subscript(value=environ, slice=key)], value=value):
            return replace(address, f"{text(environ)}.setdefault({text(key)}, {text(value)})")
    return replace(address, literal(module_of(address), "env://"))


def modules_run(program: Program, launch: Launch) -> list[Module]:
    """Returns the notebook, and the user's other modules in which the children run code."""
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


def _address_writes(program: Program, launch: Launch) -> list[EnvironmentWrite]:
    writes = []
    for module in modules_run(program, launch):
        for variable in ADDRESS_VARIABLES:
            writes += program.environment_writes(variable, module)
    return [write for write in writes if launch.children_run(write.node)]


def _plain_assignment(write: EnvironmentWrite) -> ast.Assign | None:
    statement = parent(write.node)
    if isinstance(statement, ast.Assign) and statement.targets == [write.node]:
        return statement
    return None


def _own_addresses(program: Program, launch: Launch) -> list[ast.Assign | ast.expr]:
    """Returns the assignments and URLs by which the worker names an address. It would wait there for half an hour."""
    found: list[ast.Assign | ast.expr] = []
    found += filter(None, map(_plain_assignment, _address_writes(program, launch)))
    for set_up in group_set_ups(program, launch):
        url = argument(set_up, "init_method", 1)
        if url is not None and _may_be_tcp(program, url):
            found.append(url)
    return found


def _may_be_tcp(program: Program, url: ast.expr) -> bool:
    starts = [text.prefix for text in program.strings(url)]
    # A format that cannot be worked out still shows how it starts.
    for origin in program.origins(url):
        starts += [str(node.value) for node in walk(origin) if isinstance(node, ast.Constant)]
    return any(each.startswith("tcp://") for each in starts)
