"""Which top-level statements of a script go under a new guard, and which stay where children run them."""

import ast
import re
from collections.abc import Collection, Iterator

from spawnfix.analysis.scripts.repeatable import (
    affects_imports,
    imports_package,
    is_repeatable,
    looks_outside,
    sets_up_process,
)
from spawnfix.cures.hoisting import names_read, names_written
from spawnfix.documents.edits import Edit
from spawnfix.editing.guards import Line, rearrange, top_level_lines
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.guards import children_branch, is_guard
from spawnfix.syntax.nodes import Definition, called_name, function_of, outermost_code, start
from spawnfix.syntax.scopes import owner_of, scope_of

_SEEDS = re.compile(r"(manual_|set_|set_random_)?seed(_all|_everything)?")
_ANY_TIME = re.compile(r"warnings\.|[\w.]*cudnn\.benchmark =|[\w.]*LOAD_TRUNCATED_IMAGES =")


def add_guard(program: Program, failing: Collection[ast.stmt], kept: Collection[ast.stmt] = ()) -> list[Edit]:
    """Guards the statements in `failing`, and all set-up but `kept`, in one block if the order allows."""
    guarded = _guarded(program, failing, kept)
    edits = []
    for source in program.sources:
        layout = list(_ordered(top_level_lines(source), guarded, failing))
        new = [index for index, (line, marked) in enumerate(layout) if marked and not is_guard(line[0])]
        if new:
            first = min(start(line[0]) for line, marked in layout if marked)
            edits.append(rearrange(program, [pair for pair in layout if start(pair[0][0]) >= first]))
    return edits


def _guarded(program: Program, failing: Collection[ast.stmt], kept: Collection[ast.stmt]) -> set[Line]:
    lines = [line for source in program.sources for line in top_level_lines(source)]
    first_launch = min(map(start, failing))
    found: set[Line] = set()
    bound: set[str] = set()
    parents: set[str] = set()
    for line in lines:
        reads = {name for statement in line for name in names_read(statement)}
        writes = {name for statement in line for name in names_written(statement)}
        # A child runs the whole script before its worker, so it would see a later value too early.
        is_late = start(line[0]) > first_launch and any(not _is_import(s) and names_written(s) & bound for s in line)
        needs_parent = is_late or not parents.isdisjoint(reads) or any(s in failing for s in line)
        is_set_up = any(s not in kept and not _may_stay(s) for s in line)
        if (branch := children_branch(line[0])) and line[0] not in failing:
            parents |= writes.difference(*map(names_written, branch))
        elif needs_parent or is_set_up:
            found.add(line)
            parents |= writes
        bound |= writes
    return found | _not_needed_outside(program, lines, found, kept, failing)


def _may_stay(statement: ast.stmt) -> bool:
    return not is_guard(statement) and (_is_seed(statement) or is_repeatable(statement, surroundings=True))


def _is_seed(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Call() as call):
            return _SEEDS.fullmatch(called_name(call)) is not None
    return False


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _not_needed_outside(
    program: Program, lines: list[Line], guarded: set[Line], kept: Collection[ast.stmt], failing: Collection[ast.stmt]
) -> set[Line]:
    """Once the guard has begun, a plain statement joins it unless a function or a line outside needs it."""
    first = min(start(line[0]) for line in guarded if any(s in failing or not _only_prints(s) for s in line))
    needed = set(read_by_code(program))
    found = set()
    for line in reversed([line for line in lines if line not in guarded and start(line[0]) > first]):
        writes = {name for statement in line for name in names_written(statement)}
        if writes & needed or any(s in kept or _belongs_outside(s) for s in line):
            needed |= {name for statement in line for name in names_read(statement)}
        else:
            found.add(line)
    return found


@fact
def read_by_code(program: Program) -> set[str]:
    reads = (read for reads in program.index.reads.values() for read in reads if outermost_code(read))
    return {read.id for read in reads if owner_of(read).parent is None}


def _belongs_outside(statement: ast.stmt) -> bool:
    """Children inherit the environment and the search path, but not the settings of a library."""
    inner = [node for node in ast.walk(statement) if isinstance(node, ast.stmt) and not function_of(node)]
    if children_branch(statement) or any(isinstance(node, Definition) or _is_import(node) for node in inner):
        return True
    return sets_up_process(statement) and not affects_imports(statement) and not _is_seed(statement)


def _only_prints(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Call() as call):
            return called_name(call) == "print"
    return False


def _ordered(lines: list[Line], guarded: set[Line], failing: Collection[ast.stmt]) -> Iterator[tuple[Line, bool]]:
    """What stays goes above the guarded lines before it if that changes nothing; else it ends their block."""
    waiting: list[Line] = []
    touched: set[str] = set()
    for line in lines:
        if line in guarded:
            waiting.append(line)
            touched |= {name for s in line for name in names_read(s) | names_written(s)}
            continue
        passed = [s for other in waiting for s in other if s in failing or not _only_prints(s)]
        if children_branch(line[0]) or not all(_may_pass(statement, passed, touched) for statement in line):
            yield from ((other, True) for other in waiting)
            waiting, touched = [], set()
        yield line, False
    yield from ((other, True) for other in waiting)


def _may_pass(statement: ast.stmt, passed: list[ast.stmt], touched: set[str]) -> bool:
    if imports_package(statement) and any(map(affects_imports, passed)):
        return False
    if _is_import(statement):
        return all(b.kind == "import" for n in names_written(statement) & touched for b in scope_of(statement).all(n))
    if isinstance(statement, Definition):
        is_ordered = looks_outside(statement)
    else:
        is_set_up = sets_up_process(statement) or not is_repeatable(statement)
        is_ordered = is_set_up and not _ANY_TIME.match(ast.unparse(statement))
    return not (is_ordered and passed) and touched.isdisjoint(names_written(statement))
