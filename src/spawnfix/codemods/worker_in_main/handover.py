"""Where the lines go that hand notebook names over: `share("a", "b")` for a module, `inherit("f")` by value."""

import ast
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from spawnfix.documents.edits import Edit
from spawnfix.editing.lines import indent_of
from spawnfix.editing.statements import insert_after, insert_before, replace
from spawnfix.editing.style import indent_unit, literal
from spawnfix.old import program_of
from spawnfix.processes.handed import handed_over, handover_calls, listed, starting_statements  # noqa: F401
from spawnfix.syntax.nodes import Definition, ancestors, block_of, function_of, source_of, start, statement_of


@dataclass(frozen=True)
class Need:
    names: frozenset[str] = frozenset()
    starts: frozenset[frozenset[str]] = frozenset()
    """For each launch among it, the names that its processes need; they are sent whatever the line lists."""

    def __or__(self, other: "Need") -> "Need":
        return Need(self.names | other.names, self.starts | other.starts)

    @property
    def fits_one_line(self) -> bool:
        return all(names == self.names for names in self.starts)


@dataclass
class Line:
    statement: ast.stmt
    """The line goes before this statement, or is this statement."""
    need: Need
    exists: bool = False
    follows: bool = False
    """It goes after the statement instead."""
    stale: set[str] = field(default_factory=set)


def place_lines(
    needs: Mapping[ast.stmt, Need], rebinds: Mapping[ast.stmt, set[str]], existing: list[ast.Call]
) -> list[Line]:
    """One line before the first need in each cell, so that any cell can be run again; more only after a rebinding."""
    placer = _Placer(needs, rebinds, {statement_of(call): call for call in existing})
    cells = {source_of(statement): None for statement in sorted(needs, key=start) if not function_of(statement)}
    for source in cells:
        assert source.parsed.tree
        placer.block(source.parsed.tree.body)
    for statement in (s for s in needs if function_of(s)):
        placer.block(block_of(statement))
    lines = sorted(placer.lines, key=lambda line: start(line.statement))
    # A line without names only stops the one above it from reaching a launch that needs nothing.
    return [
        line
        for above, line in zip([None, *lines], lines, strict=False)
        if line.need.names or (above and above.need.names and not line.exists)
    ]


class _Placer:
    def __init__(
        self, needs: Mapping[ast.stmt, Need], rebinds: Mapping[ast.stmt, set[str]], existing: dict[ast.stmt, ast.Call]
    ) -> None:
        self.lines: list[Line] = []
        self._own = needs
        self._existing = existing
        self._needs: dict[ast.AST, Need] = {}
        self._rebinds: dict[ast.AST, set[str]] = {}
        self._holds_line = {outer for statement in existing for outer in ancestors(statement)}
        for statement, need in needs.items():
            for node in _with_blocks_around(statement):
                self._needs[node] = self._needs.get(node, Need()) | need
        for statement, names in rebinds.items():
            for node in _with_blocks_around(statement):
                self._rebinds.setdefault(node, set()).update(names)

    def block(self, statements: list[ast.stmt]) -> None:
        line: Line | None = None
        for statement in statements:
            need, rebound = self._needs.get(statement), self._rebinds.get(statement, set())
            blocks = list(_blocks(statement))
            if statement in self._existing:
                self.lines.append(line := Line(statement, Need(), exists=True))
            elif need and blocks and (need.names & rebound or not need.fits_one_line or statement in self._holds_line):
                if statement in self._own:
                    self._serve(line, statement, self._own[statement])
                for inner in blocks:
                    self.block(inner)
                line = None
            elif need:
                line = self._serve(line, statement, need)
            if line:
                line.stale |= rebound

    def _serve(self, line: Line | None, statement: ast.stmt, need: Need) -> Line:
        is_direct = line is not None and line.exists and line.need == Need()
        if line and not need.names & line.stale and (is_direct or (line.need | need).fits_one_line):
            line.need |= need
        else:
            self.lines.append(line := Line(statement, need))
        return line


def _with_blocks_around(statement: ast.stmt) -> list[ast.AST]:
    function = function_of(statement)
    return [statement, *(outer for outer in ancestors(statement) if function_of(outer) is function)]


def _blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    if isinstance(statement, Definition):
        return
    for owner in (statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        yield from filter(None, (getattr(owner, name, None) for name in ("body", "orelse", "finalbody")))


def write_lines(lines: list[Line], function: str) -> list[Edit]:
    edits = []
    for line in lines:
        statement, names = line.statement, set(line.need.names)
        if line.exists:
            assert isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
            if not names <= (old := listed(statement.value)):
                edits.append(replace(statement, _call(statement, function, names | old, indent_of(statement))))
        elif line.follows:
            silencer = ";" if block_of(statement)[-1] is statement else ""
            edits += insert_after(statement, _call(statement, function, names, "") + silencer)
        else:
            remark = "" if names else "  # the next launch needs none of the names above"
            edits += insert_before(statement, _call(statement, function, names, "") + remark)
    return edits


def _call(statement: ast.stmt, function: str, names: set[str], indent: str) -> str:
    program = program_of(statement)
    words = [literal(program, name) for name in sorted(names, key=lambda name: (name.lower(), name))]
    return function + bracketed(words, len(function), indent, indent_unit(program))


def bracketed(words: list[str], used: int, indent: str, unit: str) -> str:
    """A list in parentheses: on one line if it fits after `used` characters, else filled into indented lines."""
    joined = ", ".join(words)
    if used + len(joined) <= 98:
        return f"({joined})"
    rows = textwrap.wrap(f"{joined},", 92, break_long_words=False, break_on_hyphens=False)
    return "".join(["(\n", *(f"{indent}{unit}{row}\n" for row in rows), f"{indent})"])
