"""Whether all the ranks of a launch are its own children, so that their parent is free to choose their port."""

import ast
import re

from spawnfix.codemods.fixed_port.rendezvous import ADDRESS, PORT, URL, Rendezvous, rank_of, world_size_of
from spawnfix.program import Program
from spawnfix.semantics.order import precedes
from spawnfix.syntax.nodes import called_name, last_word, walk

_THIS_MACHINE = re.compile(r"localhost|127(\.\d+){3}|0\.0\.0\.0|\[?::1\]?")
_ABOUT_OTHER_MACHINES = re.compile(r"(?i)node|^nr$|machine|host|slurm|ompi_|pmi_|offset")
_PER_MACHINE = re.compile(r"(?i)per_\w+")


def is_self_contained(meeting: Rendezvous) -> bool:
    """Tells whether the address is this machine's, and no rank is started by anything but this program."""
    if meeting.launch.launcher.runtime == "XLA" and not meeting.program.in_kernel:
        return False  # The same script may run on every host of a TPU pod.
    if _launcher_spans_machines(meeting) or _comes_from_outside(meeting, ADDRESS) or _comes_from_outside(meeting, PORT):
        return False
    if not all(map(_THIS_MACHINE.fullmatch, _hosts(meeting))):
        return False
    return not _counts_other_ranks(meeting)


def _launcher_spans_machines(meeting: Rendezvous) -> bool:
    program, launch, row = meeting.program, meeting.launch, meeting.launch.launcher
    if not row.port:
        return False
    if launch.has_unseen_arguments or launch.argument(row.endpoint):
        return True
    machines, address = launch.argument(row.machine_count), launch.argument(row.address)
    if machines and program.constant(machines) != 1:
        return True
    return address is not None and not _THIS_MACHINE.fullmatch(str(program.constant(address)))


def _comes_from_outside(meeting: Rendezvous, variable: str) -> bool:
    """Tells whether the ranks need a variable before anything in the program can have set it."""
    launch = meeting.launch
    has_own_default = launch.launcher.runtime == "XLA" or launch.launcher.port
    if has_own_default or not meeting.reads_environment or meeting.set_in_parent(variable):
        return False
    origins = meeting.set_in_children(variable)
    if not origins:
        return bool(meeting.joins_by_environment) or not meeting.urls
    if any(meeting.runs_on_import(origin.node) for origin in origins):
        return False
    writes = []
    for origin in origins:
        writes += launch.child_routes(origin.node)
    for join in meeting.joins_by_environment:
        # The other joins may do without the variable.
        if called_name(join) != "init_process_group":
            continue
        for route in launch.child_routes(join):
            is_sure = route.is_evident and meeting.program.is_unconditional(route)
            if is_sure and not any(precedes(write, route) for write in writes):
                return True
    return False


def _hosts(meeting: Rendezvous) -> list[str]:
    """Returns the hosts at which the ranks can meet. One that is not spelled out is ""."""
    origins = list(meeting.urls)
    if meeting.reads_environment:
        origins += [*meeting.set_in_children(ADDRESS), *meeting.set_in_parent(ADDRESS)]
    found = []
    for origin in origins:
        found += [URL.sub(r"\g<host>", text.value or "") for text in meeting.texts_of(origin)]
    return found


def _counts_other_ranks(meeting: Rendezvous) -> bool:
    """Tells whether a rank or the world's size is computed from a machine's number, or a rank from a flag."""
    ranks = list(filter(None, map(rank_of, meeting.joins)))
    ranks += [origin.value for origin in meeting.set_in_children("RANK") if isinstance(origin.value, ast.expr)]
    sizes = list(filter(None, map(world_size_of, meeting.joins)))
    if any(_is_flag(meeting.program, node) for node in _ingredients(meeting, ranks)):
        return True
    for node in _ingredients(meeting, [*ranks, *sizes]):
        if _ABOUT_OTHER_MACHINES.search(_PER_MACHINE.sub("", _word_of(node))):
            return True
    return False


def _ingredients(meeting: Rendezvous, values: list[ast.expr]) -> list[ast.AST]:
    """Returns every node of the expressions that make these values."""
    found = []
    for value in values:
        for text in meeting.texts(value):
            for node in text.nodes:
                found += walk(node)
    return found


def _word_of(node: ast.AST) -> str:
    match node:
        case ast.Constant(value=str(word)) | ast.arg(arg=word):
            return word
    return last_word(node)


def _is_flag(program: Program, node: ast.AST) -> bool:
    """Tells whether this is `sys.argv`, or an option such as `args.rank`."""
    match node:
        case ast.Attribute(value=ast.Name(id=owner), attr=name) if "rank" in name:
            return owner != "self" and not program.qualified_name(node)
    return last_word(node) == "argv"
