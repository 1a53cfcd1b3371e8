"""Turns a script that starts its ranks into one that is a rank."""

import ast
import io
import tokenize

from spawnfix.codemods.spawn_to_torchrun.command import UNKNOWN_COUNT, process_count, torchrun_command
from spawnfix.codemods.spawn_to_torchrun.numbering import world_sizes
from spawnfix.cures.rendezvous import address_edits
from spawnfix.cures.stages import after, edits_between
from spawnfix.documents.edits import Edit
from spawnfix.editing.expressions import operand
from spawnfix.editing.guards import rearrange, top_level_lines
from spawnfix.editing.imports import refer_to, remove_imports
from spawnfix.editing.lines import indent_of, next_statement
from spawnfix.editing.statements import insert_before, replace
from spawnfix.editing.style import indent_unit, literal
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.nodes import (
    argument,
    block_of,
    is_definition,
    outermost_code,
    source_of,
    start,
    statement_of,
    text,
    top_statement,
)

_LONGEST_LINE = 100


def conversion(program: Program, launch: Launch) -> list[Edit]:
    """Returns the edits that leave the ranks to torchrun."""
    environ, edits = refer_to("os.environ", launch.call)
    rank = f"int({environ}[{literal(program.main, 'LOCAL_RANK')}])"
    size = f"int({environ}[{literal(program.main, 'WORLD_SIZE')}])"

    counting = _count_assignment(program, launch)
    if counting:
        edits.append(replace(counting.value, size))
    given = [rank, *_arguments(program, launch, None if counting else size)]
    comments = [f"# Run with: {torchrun_command(program, launch)}", *_comments_in(launch.call)]
    edits += insert_before(statement_of(launch.call), "\n".join(comments))
    edits.append(replace(launch.call, _direct_call(program, launch, given)))
    converted = after(program, edits + address_edits(program, launch))

    route = program.routes(launch.call)[0]
    if not route.is_main_only:
        first = top_statement(route.first)
        if counting and next_statement(counting) is first:
            first = counting
        # The edits have added statements only above it.
        remaining = len(block_of(first)) - block_of(first).index(first)
        converted = after(converted, [_guard_last(converted, remaining)])
    return edits_between(program, after(converted, _without_unused_imports(program, converted)))


def _count_assignment(program: Program, launch: Launch) -> ast.Assign | None:
    """Returns the `size = 2` that gives the count, if it can ask torchrun instead, for all that read the variable."""
    count, statement = launch.count, statement_of(launch.call)
    if not isinstance(count, ast.Name) or process_count(program, launch) == UNKNOWN_COUNT:
        return None
    bindings = resolve(count)
    if len(bindings) != 1:
        return None
    assignment = bindings[0].statement
    if not isinstance(assignment, ast.Assign) or assignment.targets != [bindings[0].node]:
        return None
    if assignment not in block_of(statement):
        return None  # It may also run without torchrun, as on an import.
    if top_statement(statement) is not statement:
        return assignment
    is_read_by_code = any(
        bindings[0] in resolve(read) for read in program.index.reads[count.id] if outermost_code(read)
    )
    if next_statement(assignment) is statement and not is_read_by_code:
        return assignment  # It goes under the new guard.
    return None


def _arguments(program: Program, launch: Launch, size: str | None) -> list[str]:
    """Returns what the worker gets after its rank, with any `size` in the place of the script's own count."""
    given = argument(launch.call, "args", 1)
    if given is None:
        return []
    if not isinstance(given, ast.Tuple | ast.List):
        return [f"*{operand(given)}"]
    found = []
    for value in given.elts:
        if size and _is_count(program, launch, value):
            found.append(size)
        else:
            found.append(text(value))
    return found


def _is_count(program: Program, launch: Launch, value: ast.expr) -> bool:
    count = launch.count
    if count is None:
        return False
    if not isinstance(value, ast.Constant) and ast.dump(value) == ast.dump(count):
        return True
    # An equal number may as well be the number of epochs.
    number = program.constant(count)
    if not isinstance(number, int) or program.constant(value) != number:
        return False
    origins = set(program.origins(value))
    for world_size in world_sizes(program, launch):
        if origins & set(program.origins(world_size)):
            return True
    return False


def _direct_call(program: Program, launch: Launch, given: list[str]) -> str:
    function = argument(launch.call, "fn", 0)
    assert function is not None
    worker, indent = operand(function), indent_of(launch.call)
    one_line = f"{worker}({', '.join(given)})"
    if "\n" not in one_line and len(indent + one_line) <= _LONGEST_LINE:
        return one_line
    lines = [f"{indent}{indent_unit(program.main)}{value},\n" for value in given]
    return f"{worker}(\n{''.join(lines)}{indent})"


def _comments_in(call: ast.Call) -> list[str]:
    """Returns the comments between the arguments, which the new call has no place for."""
    kept = [argument(call, "fn", 0)]
    given = argument(call, "args", 1)
    kept += given.elts if isinstance(given, ast.Tuple | ast.List) else [given]
    comments = _comments_of(call)
    for value in filter(None, kept):
        for comment in _comments_of(value):
            comments.remove(comment)
    return comments


def _comments_of(node: ast.expr) -> list[str]:
    tokens = tokenize.generate_tokens(io.StringIO(f"({text(node)})").readline)
    return [token.string for token in tokens if token.type == tokenize.COMMENT]


def _guard_last(program: Program, count: int) -> Edit:
    """Puts the last `count` top-level statements under a guard, apart from definitions and imports."""
    first = block_of(program.index.statements[0])[-count]
    layout = []
    for line in top_level_lines(source_of(first)):
        if start(line[-1]) >= start(first):
            stays = all(is_definition(each) or isinstance(each, ast.Import | ast.ImportFrom) for each in line)
            layout.append((line, not stays))
    return rearrange(program.main, layout)


def _without_unused_imports(original: Program, converted: Program) -> list[Edit]:
    unused = []
    for binding in converted.index.imports:
        if original.index.reads[binding.name] and not converted.index.reads[binding.name]:
            unused.append(binding)
    return remove_imports(unused)
