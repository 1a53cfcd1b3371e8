"""Which launches depend on a fixed port, and what keeps their parent from picking a free one."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from spawnfix.codemods.fixed_port.anchors import anchor_of, is_in_comprehension
from spawnfix.codemods.fixed_port.drawing import differs_by_rank, is_free_port_value
from spawnfix.codemods.fixed_port.headcount import World, world_of
from spawnfix.codemods.fixed_port.one_machine import is_self_contained
from spawnfix.codemods.fixed_port.outsiders import sign_of_outsider
from spawnfix.codemods.fixed_port.rendezvous import PORT, Origin, Rendezvous
from spawnfix.cures.helper import helper_blocker
from spawnfix.cures.remedy import Blocker
from spawnfix.libraries.launchers import Pickler
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import block_of, function_of, inside, parent, source_of, statement_of

NAME = "fixed-port"


@dataclass(frozen=True, eq=False)
class Group:
    """Ranks that must agree on a port: those of one launch, or of several `Process` calls."""

    meetings: tuple[Rendezvous, ...]
    anchor: ast.stmt
    """The port is picked right before this."""
    culprit: ast.expr
    ports: frozenset[str]
    """There is none if each rank draws its own."""
    overriding: tuple[Origin, ...] = ()
    """In the children, these would undo the parent's choice."""
    inherited: tuple[Origin, ...] = ()
    """In the parent, these set a fixed port."""
    is_picked: bool = False
    """The parent already sets a port that is not fixed."""
    blocker: Blocker | None = None
    doubt: Blocker | None = None
    """Something outside the launch may count on the port."""

    @property
    def first(self) -> Rendezvous:
        return self.meetings[0]

    @property
    def launch(self) -> Launch:
        return self.first.launch

    @property
    def launches(self) -> list[Launch]:
        return [meeting.launch for meeting in self.meetings]

    @property
    def is_awaited(self) -> bool:
        """This is False after `join=False`, when the next launch can start while these ranks hold their port."""
        join = self.launch.argument(self.launch.launcher.join)
        return join is None or self.first.program.constant(join) is True

    @property
    def ignored_at(self) -> ast.AST | None:
        """A comment here tells the rule to leave the group alone."""
        for node in (*(launch.call for launch in self.launches), self.culprit):
            if is_ignored(node, NAME):
                return node
        return None


def fixed_groups(program: Program) -> list[Group]:
    groups = []
    must_stay: dict[Origin, Launch] = {}
    for meetings in _meetings_by_group(program):
        anchor = anchor_of(meetings) if all(map(is_self_contained, meetings)) else None
        world = world_of(meetings) if anchor else World.UNKNOWN
        if _awaits_others(meetings[0], world):
            anchor = None
        if anchor and (group := _group(meetings, anchor)):
            if group.ports:
                group = replace(group, doubt=sign_of_outsider(meetings, world, group.ports))
            groups.append(group)
        if anchor is None or any(is_ignored(meeting.launch.call, NAME) for meeting in meetings):
            for meeting in meetings:
                must_stay |= dict.fromkeys([*meeting.childrens_ports, *meeting.set_in_parent(PORT)], meeting.launch)
    for group in groups:
        if group.blocker and not group.ignored_at:
            must_stay |= dict.fromkeys(group.overriding, group.launch)
    found = []
    for group in groups:
        blocker = group.blocker or _shared_line(group, must_stay)
        found.append(replace(group, blocker=blocker, doubt=group.doubt or _leaks_to(group, must_stay)))
    return found


def _awaits_others(meeting: Rendezvous, world: World) -> bool:
    """Tells whether the group has ranks beyond the launch's, other than a parent that does as its `Process` does."""
    if world is World.ONE_SHORT and meeting.launch.launcher.is_one_process:
        return not any(map(meeting.program.routes, meeting.joins))
    return world in (World.ONE_SHORT, World.LARGER)


def _meetings_by_group(program: Program) -> list[list[Rendezvous]]:
    """Returns the launches whose children meet. The `Process` calls of one function or cell are one group."""
    groups: dict[object, list[Rendezvous]] = {}
    for launch in program.every_launch():
        meeting = Rendezvous(program, launch)
        if not _can_be_mended(meeting) or not (meeting.urls or meeting.reads_environment or launch.launcher.port):
            continue
        key: object = launch
        if launch.launcher.is_one_process:
            key = function_of(launch.call) or source_of(launch.call)
        groups.setdefault(key, []).append(meeting)
    return list(groups.values())


def _can_be_mended(meeting: Rendezvous) -> bool:
    row = meeting.launch.launcher
    if not row.forms_group:
        return False
    if row.pickler is Pickler.BY_VALUE:
        # The fixes for a URL and for a fork server need names in the worker, which dill does not send.
        return row.is_one_process and meeting.launch.method != "forkserver" and not meeting.urls
    return True


def _group(meetings: list[Rendezvous], anchor: ast.stmt) -> Group | None:
    """Returns None unless the port of these ranks is at fault."""
    first = meetings[0]
    in_children: dict[Origin, Rendezvous] = {}
    for meeting in meetings:
        in_children |= dict.fromkeys(meeting.childrens_ports, meeting)
    match list(in_children):
        case [drawn] if first.reads_environment and differs_by_rank(first, drawn):
            is_picked = function_of(drawn.node) is None
            return _with_blocker(Group((first,), anchor, drawn.node, frozenset(), (drawn,), is_picked=is_picked))
    if not all(meeting.ports(origin) for origin, meeting in in_children.items()):
        return None
    overriding = tuple(origin for origin, meeting in in_children.items() if not meeting.gives_way(origin))
    if first.launch.launcher.port:
        return _group_with_port_argument(first, anchor, overriding)

    in_parent = first.set_in_parent(PORT)
    inherited = tuple(origin for origin in in_parent if first.ports(origin))
    is_picked = _parent_picks(first, in_parent, anchor)
    if overriding:
        culprits = overriding
        is_picked = is_picked and not _is_pick_of_other_cell(first.program, in_parent[-1], anchor)
    else:
        culprits = (*inherited[-1:], *in_children)
        if is_picked or not culprits:
            return None
    ports: frozenset[str] = frozenset()
    for culprit in culprits:
        ports |= in_children.get(culprit, first).ports(culprit)
    return _with_blocker(Group(tuple(meetings), anchor, culprits[0].node, ports, overriding, inherited, is_picked))


def _group_with_port_argument(meeting: Rendezvous, anchor: ast.stmt, overriding: tuple[Origin, ...]) -> Group | None:
    """Judges a launcher that takes the port as an argument, and so ignores the parent's MASTER_PORT."""
    given = meeting.launch.argument(meeting.launch.launcher.port)
    if given:
        ports = [text.value or "" for text in meeting.texts(given) if not text.variable]
        if ports and all(ports):
            return Group((meeting,), anchor, given, frozenset(ports), overriding)
    if not overriding:
        return None
    culprit = overriding[0]
    return Group((meeting,), anchor, culprit.node, meeting.ports(culprit), overriding, is_picked=given is not None)


def _parent_picks(meeting: Rendezvous, in_parent: list[Origin], anchor: ast.stmt) -> bool:
    """Tells whether the parent can leave the variable at a port that is not fixed."""
    if all(map(meeting.ports, in_parent)):
        return False
    last = in_parent[-1]
    always_wins = not meeting.gives_way(last) and block_of(statement_of(last.node)) is block_of(anchor)
    return not (meeting.ports(last) and always_wins)


def _is_pick_of_other_cell(program: Program, origin: Origin, anchor: ast.stmt) -> bool:
    """Tells whether a free port was picked in another cell, and so for another launch."""
    if not isinstance(origin.value, ast.expr) or source_of(origin.node).cell == source_of(anchor).cell:
        return False
    return is_free_port_value(program, origin.value)


def _with_blocker(group: Group) -> Group:
    return replace(group, blocker=_blocker(group))


def _blocker(group: Group) -> Blocker | None:
    launch = group.launch
    if not group.is_awaited and is_in_comprehension(launch.call):
        advice = "start them in a `for` loop, and pick a free port before each"
        return Blocker("These launches run side by side", advice=advice)
    if clashing := _clashing_ports(group):
        advice = "pick a free one for each in the parent, and pass them as arguments"
        return Blocker(f"The ranks use ports {' and '.join(clashing)}", advice=advice)
    if launch.method == "forkserver" and helper_blocker(launch.entry):
        advice = "pass them a free port as an argument"
        return Blocker("A fork server's children miss later changes to the environment", advice=advice)
    return None


def _shared_line(group: Group, must_stay: dict[Origin, Launch]) -> Blocker | None:
    for origin in (*group.overriding, *group.inherited):
        if origin in must_stay:
            cause = "The launch in {place} uses the same line for other ranks, which must know it in advance"
            return Blocker(cause, must_stay[origin].call, "give the workers their port as an argument")
    return None


def _leaks_to(group: Group, must_stay: dict[Origin, Launch]) -> Blocker | None:
    """A picked port stays in the environment, where it wins over the default of a launch that is left alone."""
    if group.launch.launcher.port:
        return None
    for origin, launch in must_stay.items():
        if origin.only_if_unset and launch not in group.launches:
            return Blocker("The launch in {place} would take the new port too", launch.call, is_doubt=True)
    return None


def _clashing_ports(group: Group) -> list[str]:
    """Returns the ports of ranks that need more than one at a time, or else nothing."""
    if not group.ports:
        return []
    launch = group.launch
    tests: list[Callable[[ast.AST], bool] | None] = [None]
    if len(launch.workers) > 1 and launch.launcher.torchrun_replaces:
        # A wrapper's launch has a worker for each call, and their ports need not agree.
        workers = [worker for worker in launch.workers if not isinstance(worker, ast.ClassDef)]
        tests = [group.first.program.graph_from(worker).runs for worker in workers]
    for worker_runs in tests:
        choices: list[frozenset[str]] = []
        for meeting in group.meetings:
            choices += _ports_in_use(group, meeting, worker_runs)
        if choices and not frozenset.intersection(*choices):
            return sorted(frozenset.union(*choices))
    return []


def _ports_in_use(
    group: Group, meeting: Rendezvous, worker_runs: Callable[[ast.AST], bool] | None
) -> Iterator[frozenset[str]]:
    """Yields sets of numbers that must overlap for one port to serve all the ranks, or all that run one worker."""
    origins = list(meeting.urls)
    if meeting.reads_environment:
        origins += meeting.set_in_children(PORT) or group.inherited[-1:]
    if worker_runs:
        origins = [origin for origin in origins if worker_runs(origin.node)]
    runs = worker_runs or meeting.launch.children_run
    for origin in origins:
        yield meeting.ports(origin)
        for text in meeting.texts_of(origin):
            literal = text.nodes[-1]
            is_default = isinstance(parent(literal), ast.arguments)
            if not is_default and (runs(literal) or inside(literal, group.anchor)):
                yield frozenset({(text.value or "").rpartition(":")[2]})
