"""Which launches depend on a fixed port, and where one port can be picked for all the ranks of each."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from spawnfix.codemods.fixed_port.rendezvous import PORT, THIS_MACHINE, Rendezvous, Setting
from spawnfix.codemods.fixed_port.spelled import spelled
from spawnfix.libraries.launchers import Pickler
from spawnfix.old import callers, constant, functions_behind, launches, reach
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.semantics.contents import Contents
from spawnfix.syntax.flow import loops_around
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import (
    Code,
    Function,
    ancestors,
    argument,
    block_of,
    called_name,
    function_of,
    has_unpacking,
    inside,
    parent,
    start,
    statement_of,
    text,
    where,
)

NAME = "fixed-port"


@dataclass(frozen=True)
class Group:
    """Ranks that must agree on a port: those of one launch, or of several `Process` calls."""

    meetings: tuple[Rendezvous, ...]
    anchor: ast.stmt
    """The port is picked right before this."""
    culprit: ast.expr
    ports: frozenset[str]
    overriding: tuple[Setting, ...] = ()
    """The children's settings, which would undo the parent's choice."""
    inherited: tuple[Setting, ...] = ()
    """The parent's settings to a fixed port."""
    is_picked: bool = False
    """The parent already sets a port that is not fixed."""
    blocker: str | None = None

    @property
    def launch(self) -> Launch:
        return self.meetings[0].launch

    @property
    def is_awaited(self) -> bool:
        """False after `join=False`, when the next launch can start while these ranks hold their port."""
        join = argument(self.launch.call, "join", 3) if self.launch.launcher.family == "torch" else None
        return join is None or constant(join) is True


def by_value_launches(program: Program) -> list[Launch]:
    """The `Process` calls of `multiprocess`, whose ranks meet like any others."""
    found = []
    for launch in program.every_launch():
        is_by_value = launch.launcher.pickler is Pickler.BY_VALUE and launch.launcher.is_one_process
        # Their other fixes would need names in the worker that dill does not send.
        if is_by_value and not (launch.method == "forkserver" or Rendezvous(launch).urls):
            found.append(launch)
    return found


def fixed_groups(program: Program) -> list[Group]:
    together: defaultdict[object, list[Rendezvous]] = defaultdict(list)
    for launch in (*launches(program), *by_value_launches(program)):
        if launch.launcher.family != "loader":
            place = function_of(launch.call) or start(launch.call)[0]
            together[place if launch.launcher.family == "process" else launch].append(Rendezvous(launch))
    groups: list[Group] = []
    kept: dict[Setting, Launch] = {}
    for candidates in together.values():
        meetings = [m for m in candidates if m.urls or m.reads_environment or m.launch.launcher.family == "accelerate"]
        anchor = _anchor(meetings) if meetings and all(map(_is_self_contained, meetings)) else None
        if anchor is None:
            kept |= {s: m.launch for m in meetings for s in (*m.urls, *m.in_children(PORT), *m.in_parent(PORT))}
        elif (group := _group(meetings, anchor)) and not is_ignored(group.culprit, NAME):
            groups.append(group)
    kept |= {setting: group.launch for group in groups if group.blocker for setting in group.overriding}
    return [_beside(kept, group) for group in groups]


def _beside(kept: dict[Setting, Launch], group: Group) -> Group:
    other = next((kept[setting] for setting in (*group.overriding, *group.inherited) if setting in kept), None)
    if other is None or group.blocker:
        return group
    advice = "which must know it in advance: give the workers their port as an argument."
    return replace(group, blocker=f"The launch in {where(other.call)} uses the same line for other ranks, {advice}")


def _is_self_contained(meeting: Rendezvous) -> bool:
    call = meeting.launch.call
    if is_ignored(call, NAME):
        return False
    if meeting.launch.launcher.family == "accelerate":
        address, nodes = argument(call, "master_addr", 5), argument(call, "num_nodes", 7)
        if has_unpacking(call) or argument(call, "rdzv_endpoint", 9) or (nodes and constant(nodes) != 1):
            return False
        if address and not THIS_MACHINE.fullmatch(str(constant(address))):
            return False
    return meeting.is_on_one_machine


def _group(meetings: list[Rendezvous], anchor: ast.stmt) -> Group | None:
    first = meetings[0]
    theirs = {s: m for m in meetings for s in (*m.urls, *m.in_children(PORT))}
    if len(theirs) == 1 and first.reads_environment and first.differs_by_rank(drawn := next(iter(theirs))):
        group = Group((first,), anchor, drawn.node, frozenset(), (drawn,), is_picked=function_of(drawn.node) is None)
        return replace(group, blocker=_blocker(group))
    if not all(meeting.ports(setting) for setting, meeting in theirs.items()):
        return None
    overriding = tuple(setting for setting, meeting in theirs.items() if not meeting.gives_way(setting))
    if first.launch.launcher.family == "accelerate":
        given = argument(first.launch.call, "use_port", 4)
        values = [choice.value for choice in spelled(given, first.launch) if not choice.variable] if given else []
        if given and values and all(values):
            return Group((first,), anchor, given, frozenset(map(str, values)), overriding)
        ports = first.ports(overriding[0]) if overriding else None
        return Group((first,), anchor, overriding[0].node, ports, overriding, (), bool(given)) if ports else None
    ours = first.in_parent(PORT)
    if ours and not overriding and not first.ports(ours[-1]):
        return None
    inherited = tuple(setting for setting in ours if first.ports(setting))
    is_picked = len(inherited) < len(ours) and not (ours[-1] in inherited and _is_final(first, ours[-1], anchor))
    if is_picked and overriding and _is_earlier_pick(ours[-1], anchor):
        is_picked = False
    culprits = overriding or (() if is_picked else (*inherited[-1:], *theirs))
    if not culprits:
        return None
    ports = frozenset(port for culprit in culprits for port in theirs.get(culprit, first).ports(culprit))
    group = Group(tuple(meetings), anchor, culprits[0].node, ports, overriding, inherited, is_picked)
    return replace(group, blocker=_blocker(group))


def _is_earlier_pick(setting: Setting, anchor: ast.stmt) -> bool:
    """Whether a free port was picked in another cell, and so for another launch."""
    is_pick = any(word in text(statement_of(setting.node)) for word in ("getsockname", "free_port"))
    return is_pick and start(setting.node)[0] != start(anchor)[0]


def _is_final(meeting: Rendezvous, setting: Setting, anchor: ast.stmt) -> bool:
    """Whether the setting surely replaces the ones before it."""
    return not meeting.gives_way(setting) and block_of(statement_of(setting.node)) is block_of(anchor)


def _blocker(group: Group) -> str | None:
    workers = group.launch.workers
    if not group.is_awaited and _is_listed(group.launch.call):
        return "These launches run side by side: start them in a `for` loop, and pick a free port before each."
    # A wrapper's launch has a worker for each call, and their ports need not agree.
    for worker in workers if workers[1:] and group.launch.launcher.family == "torch" else [None]:
        ports = [found for meeting in group.meetings for found in _ports_in_use(meeting, group, worker)]
        if group.ports and ports and not frozenset.intersection(*ports):
            listed = " and ".join(sorted(frozenset.union(*ports)))
            return f"The ranks use ports {listed}: pick a free one for each in the parent, and pass them as arguments."
    if group.launch.method == "forkserver" and not (workers and all(isinstance(w, Function) for w in workers)):
        return "A fork server's children miss later changes to the environment: pass them a free port as an argument."
    return None


def _ports_in_use(meeting: Rendezvous, group: Group, worker: Code | None) -> Iterator[frozenset[str]]:
    """Sets of numbers that would have to overlap for one port to serve all the ranks."""
    own = reach(Contents(frozenset({worker})), meeting.launch.runs[-1].at) if worker else None
    runs = own.covers if own else meeting.launch.reaches
    by_variable = meeting.in_children(PORT) or group.inherited[-1:]
    for setting in (*meeting.urls, *(by_variable if meeting.reads_environment else ())):
        if own is None or runs(setting.node):
            yield meeting.ports(setting)
            for choice in meeting.spelled(setting):
                last = choice.nodes[-1]
                if not isinstance(parent(last), ast.arguments) and (runs(last) or inside(last, group.anchor)):
                    yield frozenset({(choice.value or "").rpartition(":")[2]})


def _anchor(meetings: list[Rendezvous]) -> ast.stmt | None:
    """The first statement that starts ranks; None if a lone `Process` leaves the others to someone else."""
    calls = [meeting.launch.call for meeting in meetings]
    anchor: ast.stmt | None = statement_of(calls[0])
    if meetings[0].launch.launcher.family == "process":
        is_whole = bool(calls[1:]) or _parent_is_other_rank(meetings[0])
        anchor = _rank_loop(calls[0]) or (anchor if is_whole else _calling_loop(calls[0]))
    if anchor is None:
        return None
    while calls[1:] and not isinstance(owner := parent(anchor), ast.Module | Function):
        if all(any(inside(call, sibling) for sibling in block_of(anchor)) for call in calls):
            break
        anchor = statement_of(owner)
    # `%time launch()` reads as two statements on one line.
    return next(statement for statement in block_of(anchor) if statement.lineno == anchor.lineno)


def _parent_is_other_rank(meeting: Rendezvous) -> bool:
    """Whether the world has two ranks, and the parent goes on to call the worker itself."""
    statement = statement_of(meeting.launch.call)
    later = block_of(statement)[block_of(statement).index(statement) + 1 :]
    calls = [value for other in later if isinstance(value := getattr(other, "value", None), ast.Call)]
    called = {function for call in calls for function in functions_behind(call.func)}
    return not called.isdisjoint(meeting.launch.workers) and meeting.sizes == {"2"}


def _is_listed(call: ast.Call) -> bool:
    return any(isinstance(outer, ast.ListComp | ast.DictComp | ast.GeneratorExp) for outer in ancestors(call))


def _rank_loop(call: ast.Call) -> ast.stmt | None:
    """The loops that start processes without waiting for them. One that waits is a loop over launches."""
    found = statement_of(call) if _is_listed(call) else None
    for loop in loops_around(call):
        waits = any(isinstance(n, ast.Call) and called_name(n) == "join" and _is_wait(n) for n in ast.walk(loop))
        if found and waits:
            break
        found = loop
    return found


def _is_wait(join: ast.Call) -> bool:
    owner = getattr(join.func, "value", None)
    return not isinstance(owner, ast.Constant) and getattr(owner, "attr", None) != "path"


def _calling_loop(call: ast.Call) -> ast.stmt | None:
    function = function_of(call)
    calls = callers(function) if isinstance(function, Function) else []
    return _rank_loop(calls[0]) if len(calls) == 1 else None
