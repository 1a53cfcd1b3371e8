"""Finds a traceback's frames in the program: by their file or cell, and by their text, never by a number."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from spawnfix.documents.evidence import Evidence, Kind
from spawnfix.documents.frames import TOP_LEVEL, Frame, Stack
from spawnfix.project.entry import Entry
from spawnfix.semantics.contents import contents
from spawnfix.semantics.library_calls import all_calls
from spawnfix.syntax.closures import is_local
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import arguments, end, function_of, source_of, start, statement_of


@dataclass(frozen=True)
class FailingLine:
    """The last line of the entry's own module in a traceback."""

    nodes: list[ast.Call | ast.Name]
    """These calls and reads are written in it, or in another line that is the same."""
    below: Stack
    """The traceback goes on with these frames."""


def failing_lines(entry: Entry, evidence: Evidence) -> list[FailingLine]:
    """Returns the lines at which runs of this very entry have failed."""
    stacks = [stack for stack in evidence.stacks if _starts_here(entry, evidence, stack)]
    # Children that import the script show the launch itself, and their parent only where it waited.
    stacks = [
        stack for stack in stacks if any(frame.function == "_check_not_importing_main" for frame in stack)
    ] or stacks
    passed: set[Frame] = set()
    last: dict[Frame, Stack] = {}
    for stack in stacks:
        *outer, inner = [frame for frame in stack if _is_in_module(entry, frame)]
        passed.update(outer)
        last.setdefault(inner, stack[stack.index(inner) + 1 :])
    # A traceback that another child has cut short ends on the way.
    found = [FailingLine(_nodes_at(entry, evidence, frame), last[frame]) for frame in last if frame not in passed]
    return [line for line in found if line.nodes]


def _starts_here(entry: Entry, evidence: Evidence, stack: Stack) -> bool:
    """Tells whether the entry is the traceback's `__main__`, and not a module that another script imports."""
    first = next(filter(evidence.starting_frames.__contains__, stack), None)
    return first is not None and _is_in_module(entry, first) and bool(_nodes_at(entry, evidence, first))


def _is_in_module(entry: Entry, frame: Frame) -> bool:
    path = entry.main.path
    return bool(frame.text) and frame.file_name == (path and path.name) and not frame.is_in("site-packages/")


def _nodes_at(entry: Entry, evidence: Evidence, frame: Frame) -> list[ast.Call | ast.Name]:
    written = _nodes_by_line(entry)
    found = [node for node in written.get(frame.text, ()) if _has_same_rest(node, frame)]
    if not found and any(failure.kind is Kind.UNPICKLABLE for failure in evidence.failures):
        found = list(_mended_calls(entry, frame))
    return [node for node in found if _is_in_function(node, frame.function)]


@fact
def _nodes_by_line(entry: Entry) -> dict[str, list[ast.Call | ast.Name]]:
    """Python gives a call the line on which it starts, or that of its method's name."""
    found: dict[str, list[ast.Call | ast.Name]] = {}
    for call in all_calls(entry):
        for number in {call.lineno, end(call.func)[1]}:
            found.setdefault(_line(call, number), []).append(call)
    for reads in entry.main.index.reads.values():
        for read in reads:
            found.setdefault(_line(read, read.lineno), []).append(read)
    return found


def _line(node: ast.AST, number: int) -> str:
    source = source_of(node)
    starts = source.line_starts
    return source.text[starts[number - 1] : starts[number]].strip() if number < len(starts) else ""


def _has_same_rest(node: ast.AST, frame: Frame) -> bool:
    """Tells whether the rest of the statement is still as the frame quotes it. If not, the user may have mended it."""
    statement = statement_of(node)
    last = end(node if "body" in statement._fields else statement)[1]
    lines = [_line(node, number) for number in range(start(node)[1], last + 1)]
    rest = lines[lines.index(frame.text) + 1 :]
    return all(now == then for now, then in zip(rest, frame.below, strict=False))


def _mended_calls(entry: Entry, frame: Frame) -> Iterator[ast.Call]:
    """Yields the calls that begin as the frame's line does, and have lost their local code. They still launch."""
    for call in all_calls(entry):
        _, line, column = end(call.func)
        source = source_of(call)
        head = source.text[source.line_starts[line - 1] : source.offset(line, column)].lstrip()
        if frame.text.startswith(f"{head}(") and not any(map(is_local, contents(entry, arguments(call)).code)):
            yield call


def _is_in_function(node: ast.AST, name: str) -> bool:
    function = function_of(node)
    if name.startswith("<") and name != TOP_LEVEL:
        return True
    return name == (TOP_LEVEL if function is None else getattr(function, "name", None))
