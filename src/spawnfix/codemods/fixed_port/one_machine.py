"""Whether all the ranks of a launch are its own children, so that their parent is free to choose their port."""

import ast
import re

from spawnfix.codemods.fixed_port.rendezvous import ADDRESS, URL, Rendezvous, init_method_of, rank_of, world_size_of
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
    if _launcher_spans_machines(meeting) or _address_comes_from_outside(meeting):
        return False
    if not all(map(_THIS_MACHINE.fullmatch, _hosts(meeting))):
        return False
    return not _counts_other_ranks(meeting) and not _world_is_larger(meeting)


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


def _address_comes_from_outside(meeting: Rendezvous) -> bool:
    """Tells whether the ranks form a group by MASTER_ADDR before anything in the program can have set it."""
    launch = meeting.launch
    has_own_default = launch.launcher.runtime == "XLA" or launch.launcher.address
    if has_own_default or not meeting.reads_environment or meeting.set_in_parent(ADDRESS):
        return False
    addresses = meeting.set_in_children(ADDRESS)
    if not addresses:
        return True
    if any(meeting.runs_on_import(address.node) for address in addresses):
        return False
    settings = []
    for address in addresses:
        settings += launch.child_routes(address.node)
    for join in meeting.joins:
        if called_name(join) != "init_process_group" or init_method_of(join):
            continue
        for route in launch.child_routes(join):
            is_sure = route.is_evident and meeting.program.is_unconditional(route)
            if is_sure and not any(precedes(setting, route) for setting in settings):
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


def _world_is_larger(meeting: Rendezvous) -> bool:
    """Tells whether the launch starts fewer processes than the group waits for."""
    launch = meeting.launch
    count = meeting.program.constant(launch.count) if launch.count else 1
    if not launch.launcher.torchrun_replaces or not isinstance(count, int):
        return False
    totals = []
    for size in filter(None, map(world_size_of, meeting.joins)):
        totals += [text.value or "" for text in meeting.texts(size)]
    return bool(totals) and all(total.isdigit() and int(total) > count for total in totals)
