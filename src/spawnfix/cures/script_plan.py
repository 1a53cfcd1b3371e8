"""One plan for all that a script hides from its children. Each launch gets the first cure that is exact."""

import ast
from dataclasses import dataclass, field, replace

from spawnfix.cures.fork_policy import prefers_helper
from spawnfix.cures.forking import fork_blocker
from spawnfix.cures.gap_words import GUESSED_SEED, is_seed
from spawnfix.cures.helper import helper_blocker
from spawnfix.cures.hoisting import hoist
from spawnfix.cures.passing import why_not_passable
from spawnfix.cures.remedy import BlockedError, Blocker
from spawnfix.cures.script_findings import open_gaps, rule_of
from spawnfix.cures.script_values import (
    as_blocker,
    difference_for,
    guarded_code,
    is_about_code,
    may_not_pickle,
    targets_to_pass,
    values_behind,
)
from spawnfix.cures.strategies import strategy_refusal
from spawnfix.processes.copies import Sent, Takes, arguments_sent
from spawnfix.processes.gaps.companions import companions, makes_identity
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.library_state import StateGap
from spawnfix.processes.inexact import doubt_about_children
from spawnfix.processes.inheriting import inherit_calls
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.settings import Strategy
from spawnfix.syntax.facts import fact
from spawnfix.syntax.ignores import is_ignored

_ALWAYS_SO = "the script asks for spawn, and has always run with two objects"


@dataclass
class Plan:
    faulty: dict[Launch, bool]
    """These are the launches to cure. Each comes with whether its children fail today, rather than differ."""
    hoisted: set[ast.stmt] = field(default_factory=set)
    passed: dict[Launch, list[Gap]] = field(default_factory=dict)
    inherited: dict[Launch, list[Gap]] = field(default_factory=dict)
    """The helper closes these. A launch has none if only its arguments need the helper."""
    forked: list[Launch] = field(default_factory=list)
    reasons: dict[Launch, str] = field(default_factory=dict)
    """Each clause says why plain code does not do for a launch."""
    needs_cloudpickle: bool = False
    blockers: dict[str, Blocker] = field(default_factory=dict)
    """These are listed by the name that cannot be given to the children."""
    refusals: dict[Launch, Blocker] = field(default_factory=dict)
    """The strategy that was asked for does not fit these."""
    doubts: list[str] = field(default_factory=list)
    """Each clause says why the result may not be what the author meant."""


@fact
def plan_for(program: Program, has_failed: bool) -> Plan:
    """With `has_failed`, no child has ever run, as before a guard was added, and all launches are made exact."""
    faulty = {}
    for launch in program.launches():
        gaps = _heeded_gaps(program, launch)
        if launch.imports_main and (has_failed or not all(gap.is_lesser for gap in gaps)):
            is_new = launch.key in program.project.history.never_spawned
            faulty[launch] = has_failed or is_new or any(gap.lack in (Lack.CODE, Lack.MISSING) for gap in gaps)
    return _plan(program, faulty)


def plan_again(hoisted: Program, plan: Plan) -> Plan:
    """Returns the rest of a plan once its statements have moved."""
    earlier = {launch.key: has_failed for launch, has_failed in plan.faulty.items()}
    launches = [launch for launch in hoisted.launches() if launch.key in earlier and launch.imports_main]
    return _plan(hoisted, {launch: earlier[launch.key] for launch in launches})


def _heeded_gaps(program: Program, launch: Launch) -> list[Gap]:
    return [gap for gap in open_gaps(program, launch) if not is_ignored(gap.node, rule_of(gap))]


def _plan(program: Program, faulty: dict[Launch, bool]) -> Plan:
    plan = Plan(faulty)
    for launch, has_failed in faulty.items():
        _LaunchPlanner(program, plan, launch, _heeded_gaps(program, launch), has_failed).choose()
    if plan.inherited or (inherit_calls(program.main) and plan.passed):
        # One way to send values is easier to read than two.
        plan.inherited |= plan.passed
        plan.passed = {}
    return plan


class _LaunchPlanner:
    def __init__(self, program: Program, plan: Plan, launch: Launch, gaps: list[Gap], has_failed: bool) -> None:
        self._program = program
        self._plan = plan
        self._launch = launch
        # An author who chose spawn, and saw it work, may count on torch to share the launch's arguments.
        was_written_for_fork = has_failed or launch.start_method.is_default
        self._gaps = [gap for gap in gaps if gap.lack is not Lack.ARGUMENT or was_written_for_fork]
        self._has_failed = has_failed
        self._strategy = program.settings.strategy
        self._hoisted: set[ast.stmt] = set()
        self._unmoved: dict[Gap, Blocker | None] = {}
        """No move closes these. Each comes with the reason, if it is about code that had to move."""

    def choose(self) -> None:
        program, launch = self._program, self._launch
        if blocker := strategy_refusal(program, [launch]):
            self._plan.refusals[launch] = blocker
            return
        if self._strategy is Strategy.FORK:
            self._plan.forked.append(launch)
            return
        for gap in self._gaps:
            self._try_to_move(gap)
        for gap in companions(launch, self._values()):
            self._unmoved[gap] = None
        may_fork = self._strategy is Strategy.AUTO and not fork_blocker(program, [launch])
        doubt = doubt_about_children(launch, self._values())
        reason = self._why_not_plain()
        blocked = self._beyond_the_helper() if reason else {}
        if may_fork and (blocked or doubt or (reason and not prefers_helper(program, [launch]))):
            self._plan.forked.append(launch)
            self._plan.reasons[launch] = reason or doubt or ""
            if not launch.start_method.is_default:
                self._plan.doubts += filter(None, [self._doubt_about_intent()])
            return
        self._keep(reason, blocked)
        self._plan.doubts += filter(None, [doubt, *self._doubts_about_gaps(), self._doubt_about_intent()])

    def _values(self) -> list[Sent]:
        return [sent for gap in self._unmoved for sent in values_behind(self._program, gap)]

    def _keep(self, reason: str | None, blocked: dict[Gap, Blocker]) -> None:
        plan, launch = self._plan, self._launch
        plan.hoisted |= self._hoisted
        for gap, blocker in blocked.items():
            self._block([gap], blocker)
        gaps = [gap for gap in self._unmoved if gap not in blocked]
        if reason and (gaps or not blocked):
            plan.inherited[launch] = gaps
            plan.reasons[launch] = reason
            difference = difference_for(self._program, gaps)
            sends_code = any(self._unmoved[gap] for gap in gaps)
            plan.needs_cloudpickle |= sends_code or bool(difference and difference.takes is Takes.CLOUDPICKLE)
        elif gaps:
            plan.passed[launch] = gaps

    def _block(self, gaps: list[Gap], blocker: Blocker) -> None:
        for gap in gaps:
            if gap.is_lesser:
                self._plan.doubts.append(f"the children may need the parent's `{gap.name}`, and {blocker.clause}")
            else:
                self._plan.blockers[gap.name] = blocker

    def _is_also_an_argument(self, gap: Gap) -> bool:
        """Above the guard each child would make a second object, beside the one that it is sent."""
        values = [write.binding.value for write in gap.writes if write.binding]
        given = [sent for run in self._launch.runs for sent in arguments_sent(run)]
        objects = {item for sent in given for item in sent.held.possible if makes_identity(self._program, item)}
        if objects and not objects.isdisjoint(self._program.contents(list(filter(None, values)), gap.run.at).possible):
            return True
        is_container = any(isinstance(value, ast.Dict | ast.List | ast.Set) for value in values)
        return is_container and any(sent.name == gap.name for sent in given)

    def _try_to_move(self, gap: Gap) -> None:
        """Closes a gap by a move above the guard. If it is sent instead, the code that its value holds has to move."""
        program = self._program
        is_code = is_about_code(program, gap)
        blocker = Blocker("a child finds it by its name, which {place} gives another meaning", gap.node)
        if self._strategy is Strategy.BY_VALUE:
            blocker = Blocker("by-value was asked for")
        elif gap.lack not in (Lack.REDEFINED, Lack.UNSHARED, Lack.MOCK) and not self._is_also_an_argument(gap):
            settings = gap.settings if isinstance(gap, StateGap) else ()
            try:
                if statements := hoist(program, [write.name for write in gap.writes], settings):
                    self._hoisted.update(statements)
                    return
                blocker = Blocker("it is not defined directly under the guard")
            except BlockedError as error:
                blocker = error.blocker
        self._unmoved[gap] = replace(blocker, name=gap.name) if is_code else None
        if not is_code and (held := guarded_code(program, gap)):
            try:
                self._hoisted.update(hoist(program, held))
            except BlockedError as error:
                self._unmoved[gap] = replace(error.blocker, name=held[0])

    def _why_not_plain(self) -> str | None:
        program, launch, gaps = self._program, self._launch, list(self._unmoved)
        for gap, blocker in self._unmoved.items():
            if blocker:
                return f"`{blocker.name}` cannot move above the guard, as {blocker.clause}"
            if gap.lack is Lack.ARGUMENT:
                return f"`{gap.name}` holds {gap.what}"
            if gap.lack is Lack.MOCK:
                return f"a patch of `{gap.name}` cannot be passed"
            if targets_to_pass(program, gap) is None:
                return f"`{gap.name}` is not the script's own variable"
            if gap.is_held:
                return f"a parameter's default holds `{gap.name}`"
        if difference := difference_for(program, gaps):
            return f"`{difference.name}` holds {difference.what}"
        if not gaps:
            return None
        if self._strategy is Strategy.BY_VALUE:
            return "by-value was asked for"
        return why_not_passable(program, launch, {name for gap in gaps for name in targets_to_pass(program, gap) or ()})

    def _beyond_the_helper(self) -> dict[Gap, Blocker]:
        found = {}
        differences = {gap: difference_for(self._program, [gap]) for gap in self._unmoved}
        if not any(each and each.takes is Takes.FORK for each in differences.values()):
            # Two views of one memory can each be sent, but not both.
            differences = dict.fromkeys(differences, difference_for(self._program, list(differences)))
        for gap, difference in differences.items():
            if difference and difference.takes is Takes.FORK:
                found[gap] = as_blocker(difference)
            elif gap.is_held:
                found[gap] = Blocker("a parameter's default holds the object, and would keep the old one")
            elif blocker := helper_blocker(self._program, [self._launch]):
                found[gap] = blocker
        return found

    def _doubts_about_gaps(self) -> list[str]:
        if self._has_failed or (self._launch.serves_unseen_caller and self._launch.start_method.is_default):
            return []
        risky = [gap.name for gap in self._unmoved if may_not_pickle(self._program, gap)]
        return [f"it is not known whether `{name}` can be pickled" for name in risky]

    def _doubt_about_intent(self) -> str | None:
        """A script that runs may be meant as it is, whichever cure it gets."""
        kept = [gap for gap in self._gaps if not gap.is_lesser]
        if self._has_failed or not all(is_seed(gap) or self._is_habit(gap) for gap in kept):
            return None
        return _ALWAYS_SO if any(map(self._is_habit, kept)) else GUESSED_SEED

    def _is_habit(self, gap: Gap) -> bool:
        return gap.lack is Lack.DOUBLED and not self._launch.start_method.is_default
