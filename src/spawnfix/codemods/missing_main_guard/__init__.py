"""A script starts processes as it is imported, and each spawned child imports it again.

## What fails

A child that is not forked begins by running the script, so it reaches the launch too, and fails with `An attempt has
been made to start a new process before the current process has finished its bootstrapping phase`. A `Pool` replaces
the child and hangs. A DataLoader fails where it is iterated, a `Process` at `start()`, a `Manager` where it is made,
and a Lightning `Trainer` with `ddp_spawn` at `fit()`.

A guard that ends too early is reported as well: a later line that uses its variables raises `NameError` in each child.
So is a line outside the guard that does harm when each child repeats it: one that registers a clean-up with `atexit`,
removes files or empties a log, and unless the script asks for spawn itself, one that writes a file anew.

Children are spawned by `mp.spawn`, by a spawn or forkserver context, and by default on macOS, on Windows and on Linux
from Python 3.14. The tests run spawn and forkserver on Linux; macOS and Windows were not run.

## The fix

The launch and the set-up go under `if __name__ == "__main__":`, so that they run once. Imports, definitions, cheap and
pure values, flags and library settings stay outside, where children find them.

```diff
 table = {1: "one", 2: "two"}

 def look_up(key):
     return table[key]

-with mp.Pool(2) as pool:
-    print(pool.map(look_up, [1, 2]))
+if __name__ == "__main__":
+    with mp.Pool(2) as pool:
+        print(pool.map(look_up, [1, 2]))
```

A definition between two guarded statements moves above them; where the order matters, there are two guards. A value
that the children read and that now stands under the guard is handed over, as `parent-only-global` does it.

If that would take the helper or not be exact, and the launch can fork, it forks instead and gets no guard. So it does
with `--strategy fork`.

Otherwise the fix is unsafe in these cases:

- A value cannot travel, as an open file cannot. The fix leaves that set-up outside the guard, and each child repeats it.
  So it does for what Lightning's children or the `else` of an earlier guard read.
- The children depend on [something that only a fork carries](../limits.md#what-only-a-fork-carries).
- The script has `# %%` cells, which the guard would span.

There is no fix if the children need something that depends on an earlier launch and cannot be sent.

## Left alone

- Forked children, notebooks, and a package's `__main__.py`, which children do not import.
- A launch behind any test of `__name__` or the current process, or in a branch for another platform.
- A launch behind a test of the environment, or one of the platform that cannot be worked out. It is not judged.
- A DataLoader, `Process` or executor that is only made outside the guard, and a DataLoader that may have no workers.
- A launch inside a function of another module.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from spawnfix import support
from spawnfix.codemods.missing_main_guard.layout import add_guard, read_by_code
from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.forking import fork_blocker, fork_fix
from spawnfix.cures.global_uses import names_read, names_written
from spawnfix.cures.remedy import Blocker, Fix, Remedy
from spawnfix.cures.script_gaps import cure_steps, note_for
from spawnfix.cures.script_plan import Plan, plan_for
from spawnfix.cures.stages import after
from spawnfix.cures.strategies import strategy_refusal
from spawnfix.processes.launches import Launch
from spawnfix.processes.reimport import unguarded_routes
from spawnfix.processes.repeated_set_up import WRITES_FILE, repeated_set_up
from spawnfix.program import Program
from spawnfix.settings import Strategy
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.guards import children_branch, guard_of, is_guard
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import ancestors, function_of, parent, start, top_statement, walk
from spawnfix.syntax.scopes import BUILTINS

_NAME = "missing-main-guard"
_BOOTSTRAP = "`An attempt has been made to start a new process before ... its bootstrapping phase`"
_PLACE = re.compile(r" at line \d+| \(line \d+\)")
_CELL_MARK = re.compile(r"(?m)^# ?%%")


def check(program: Program) -> Iterator[Problem]:
    if program.main.path is None or program.main.path.name == "__main__.py":
        return
    # A child fails as it imports the script, whichever launch has started it.
    launches = tuple(program.importing_launches())
    failures = dict(_failures(program))
    wanted = [node for node in failures if not is_ignored(node, _NAME)]
    if wanted:
        remedy = _remedy(program, {top_statement(node) for node in wanted})
        repeated = dict(repeated_set_up(program))
        first = min(wanted, key=lambda node: (node in repeated, start(node)))
        yield Problem(first, f"{failures[first]} {remedy.sentence}", remedy.fix, launches)
    for node, failure in failures.items():
        if node not in wanted:
            yield Problem(node, failure, None, launches)  # The engine drops it, and the verdict says that it did.


def _failures(program: Program) -> Iterator[tuple[ast.AST, str]]:
    """Yields each place at which an importing child fails, with the words for it."""
    is_launched = False
    for launch in program.importing_launches():
        is_launched = is_launched or any(map(program.routes, launch.start_sites))
        for route in unguarded_routes(launch):
            if not program.possible_guard(route):
                child = f"Each child of {_label(launch)}"
                yield route.first, f"{child} imports this script and gets here again, and fails with {_BOOTSTRAP}."
    if is_launched:
        is_by_default = any(launch.start_method.is_default for launch in program.importing_launches())
        for node, act in repeated_set_up(program):
            # An author who has asked for spawn has seen the children write the script's files.
            if is_by_default or act != WRITES_FILE:
                yield node, f"Each child {act} as it imports this script, since this line is outside the guard."
        for read in _reads_below_guard(program):
            error = f"NameError: name '{read.id}' is not defined"
            yield read, f"Each child imports this script and runs this line, which is outside the guard: `{error}`."


def _label(launch: Launch) -> str:
    """Names the launcher, and the strategy that makes it spawn if it has such."""
    for strategy, method in launch.launcher.strategies.items():
        if method == launch.method:
            return f"{launch.launcher.label}'s `{strategy}`"
    return launch.launcher.label


def _reads_below_guard(program: Program) -> Iterator[ast.Name]:
    """Yields the first top-level read of each variable that only a guard binds."""
    if program.index.star_imports:
        return
    for name, bindings in program.index.globals.bindings.items():
        if name in BUILTINS or not all(guard_of(binding.node) for binding in bindings):
            continue
        for read in program.index.reads[name]:
            if function_of(read) or any(isinstance(outer, ast.If | ast.Try | ast.IfExp) for outer in ancestors(read)):
                continue
            if any(binding in bindings for binding in resolve(read)):
                yield read
                break


def _remedy(program: Program, failing: set[ast.stmt]) -> Remedy:
    launches = program.importing_launches()
    if refusal := strategy_refusal(program, launches):
        return Remedy(refusal.sentence)
    if program.settings.strategy is Strategy.FORK:
        return Remedy("The fix forks the children, which then import nothing.", fork_fix(program, launches))
    guarded = after(program, add_guard(program, failing))
    plan, blockers = plan_for(guarded, True), _blockers(guarded)
    if (blockers or plan.forked) and program.settings.strategy is Strategy.AUTO and not fork_blocker(program, launches):
        reason = f"a guard would hide `{next(iter(blockers))}` from them" if blockers else "a guard alone is not exact"
        return Remedy(f"The fix forks the children, since {reason}.", fork_fix(program, launches))
    if not blockers:
        sentence = "The fix puts the launch and its set-up under a `__main__` guard"
        if _CELL_MARK.search(program.main.text):
            return Remedy(f"{sentence}, across the `# %%` cells.", _fix(program, guarded, safe=False))
        return Remedy(f"{sentence}.{_besides(plan)}", _fix(program, guarded, safe=not plan.doubts))

    name, blocker = next(iter(blockers.items()))
    if blocker.node and module_of(blocker.node) is guarded.main:
        blocker = replace(blocker, node=_before_guard(program, guarded, blocker.node))
    reason = f"A `__main__` guard would hide `{name}` from them, because {blocker.clause}."
    partly = after(program, add_guard(program, failing, _set_up_of(program, set(blockers), failing)))
    if _blockers(partly):
        return Remedy(f"{reason} Pass the workers what they need as arguments, then add the guard.")
    sentence = f"{reason} The unsafe fix leaves its set-up outside, for each child to repeat."
    return Remedy(sentence, _fix(program, partly, safe=False))


def _besides(plan: Plan) -> str:
    """Returns what else the fix does, and its doubt. Their line numbers would be those of the guarded script."""
    sentences = ""
    if plan.inherited:
        tool = f"{support.FILE}, with cloudpickle," if plan.needs_cloudpickle else support.FILE
        sentences += f" {tool} sends the children what plain arguments cannot."
    if plan.doubts:
        sentences += f" It is unsafe, because {_PLACE.sub('', plan.doubts[0])}."
    return sentences


def _before_guard(program: Program, guarded: Program, node: ast.AST) -> ast.AST:
    """Returns the node of the user's file that has become this one, so that a message gives the right line."""
    originals = _nodes_like(program, node)
    number = _nodes_like(guarded, node).index(node)
    if number < len(originals):
        return originals[number]
    return program.index.statements[0]


def _nodes_like(program: Program, node: ast.AST) -> list[ast.AST]:
    """Returns the nodes with the same syntax tree, in reading order."""
    tree = ast.dump(node)
    found = []
    for statement in _top_level(program):
        found += [each for each in walk(statement) if type(each) is type(node) and ast.dump(each) == tree]
    return sorted(found, key=start)


def _top_level(program: Program) -> list[ast.stmt]:
    return [statement for statement in program.index.statements if isinstance(parent(statement), ast.Module)]


def _blockers(guarded: Program) -> dict[str, Blocker]:
    """Returns the names that the guard hides from children who need them, and that nothing can give them."""
    needed: dict[str, Blocker] = {}
    hidden: set[str] = set()
    theirs: set[str] = set()
    for statement in guarded.index.statements:
        if guard_of(statement):
            hidden |= names_written(guarded, statement)
        for inner in children_branch(statement):
            theirs |= names_written(guarded, inner)
            for name in sorted(names_read(guarded, inner)):
                needed[name] = Blocker("they read it as they import the script")
    for launch in guarded.importing_launches():
        if launch.launcher.sends_all_arguments:
            for name in sorted(read_by_code(guarded)):
                needed[name] = Blocker(f"{launch.launcher.label} sends them only the model and the data")
    return plan_for(guarded, True).blockers | {name: needed[name] for name in needed if name in hidden - theirs}


def _set_up_of(program: Program, names: set[str], failing: set[ast.stmt]) -> set[ast.stmt]:
    """Returns the statements that make these variables, and those that they need in turn."""
    found = set()
    for statement in reversed(_top_level(program)):
        if statement not in failing and not is_guard(statement) and names_written(program, statement) & names:
            found.add(statement)
            names = names | names_read(program, statement)
    return found


def _fix(program: Program, guarded: Program, *, safe: bool) -> Fix:
    note = note_for(plan_for(guarded, True))
    return Fix("Add a `__main__` guard", lambda: cure_steps(program, guarded, True), safe, note=note)


RULE = Rule(
    _NAME,
    __doc__,
    check,
    symptoms=(
        "An attempt has been made to start a new process",
        "finished its bootstrapping phase",
        "freeze_support()",
    ),
)
