"""Where the lines go that hand notebook names over: `share("a", "b")` for a module, `inherit("f")` by value."""

import ast
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field

from spawnfix.codemods.worker_in_main.units import blocks_of
from spawnfix.documents.edits import Edit
from spawnfix.editing.lines import indent_of
from spawnfix.editing.statements import insert_after, insert_before, replace
from spawnfix.editing.style import indent_unit, literal
from spawnfix.processes.handed import listed
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import ancestors, block_of, function_of, start, statement_of, top_statement

_WIDEST_LINE = 98
_WIDEST_ROW = 92


@dataclass(frozen=True)
class Need:
    """The names that must have been handed over before some statements run."""

    names: frozenset[str] = frozenset()
    by_launch: frozenset[frozenset[str]] = frozenset()
    """Each launch in those statements needs one of these sets. Its processes are sent all that the line lists."""

    @classmethod
    def of_launch(cls, names: set[str]) -> "Need":
        return cls(frozenset(names), frozenset([frozenset(names)]))

    def __or__(self, other: "Need") -> "Need":
        return Need(self.names | other.names, self.by_launch | other.by_launch)

    @property
    def fits_one_line(self) -> bool:
        """Whether one line with all the names sends no launch more than it needs."""
        return all(names == self.names for names in self.by_launch)


@dataclass
class Line:
    statement: ast.stmt
    """The line goes before this statement."""
    need: Need
    existing: ast.Call | None = None
    """If an earlier fix wrote the line, it is `statement` itself, and this is its call."""
    follows: bool = False
    """It goes after the statement instead."""
    stale: set[str] = field(default_factory=set)
    """The statements below it have bound these names again."""


def place_lines(
    needs: Mapping[ast.stmt, Need], rebinds: Mapping[ast.stmt, set[str]], existing: list[ast.Call]
) -> list[Line]:
    """Returns a line before the first need in each cell, so that any cell can run again, and more after a rebinding."""
    placer = _Placer(needs, rebinds, existing)
    cells = {start(statement)[0]: top_statement(statement) for statement in needs if not function_of(statement)}
    for cell in sorted(cells):
        placer.place_in(block_of(cells[cell]))
    for statement in needs:
        if function_of(statement):
            placer.place_in(block_of(statement))
    found = []
    has_names_above = False
    for line in sorted(placer.lines, key=lambda line: start(line.statement)):
        # A line without names only stops the one above it from reaching a launch that needs nothing.
        if line.need.names or (has_names_above and not line.existing):
            found.append(line)
        has_names_above = bool(line.need.names)
    return found


class _Placer:
    def __init__(
        self, needs: Mapping[ast.stmt, Need], rebinds: Mapping[ast.stmt, set[str]], existing: list[ast.Call]
    ) -> None:
        self.lines: list[Line] = []
        self._own_needs = needs
        self._existing = {statement_of(call): call for call in existing}
        self._needs_within: dict[ast.AST, Need] = {}
        self._rebinds_within: dict[ast.AST, set[str]] = {}
        self._holders_of_lines: set[ast.AST] = set()
        for statement in self._existing:
            self._holders_of_lines.update(ancestors(statement))
        for statement, need in needs.items():
            for node in _with_blocks_around(statement):
                self._needs_within[node] = self._needs_within.get(node, Need()) | need
        for statement, names in rebinds.items():
            for node in _with_blocks_around(statement):
                self._rebinds_within.setdefault(node, set()).update(names)

    def place_in(self, block: list[ast.stmt]) -> None:
        line: Line | None = None
        for statement in block:
            need = self._needs_within.get(statement)
            if statement in self._existing:
                line = Line(statement, Need(), self._existing[statement])
                self.lines.append(line)
            elif need and self._needs_lines_inside(statement, need):
                if statement in self._own_needs:
                    self._serve(line, statement, self._own_needs[statement])
                for inner in blocks_of(statement):
                    self.place_in(inner)
                line = None
            elif need:
                line = self._serve(line, statement, need)
            if line:
                line.stale |= self._rebinds_within.get(statement, set())

    def _needs_lines_inside(self, statement: ast.stmt, need: Need) -> bool:
        if not blocks_of(statement):
            return False
        is_rebound = not need.names.isdisjoint(self._rebinds_within.get(statement, ()))
        return is_rebound or not need.fits_one_line or statement in self._holders_of_lines

    def _serve(self, above: Line | None, statement: ast.stmt, need: Need) -> Line:
        """Returns the line that meets a statement's need: the one above it if that can, or else a new one."""
        if above and need.names.isdisjoint(above.stale):
            is_unused = above.existing is not None and above.need == Need()
            if is_unused or (above.need | need).fits_one_line:
                above.need |= need
                return above
        self.lines.append(Line(statement, need))
        return self.lines[-1]


def _with_blocks_around(statement: ast.stmt) -> list[ast.AST]:
    function = function_of(statement)
    return [statement, *(outer for outer in ancestors(statement) if function_of(outer) is function)]


def write_lines(lines: list[Line], function: str) -> list[Edit]:
    """Returns the edits that write new lines as calls of `function`, and add names to those that are there."""
    edits = []
    for line in lines:
        statement, names = line.statement, set(line.need.names)
        if line.existing:
            present = listed(line.existing)
            if not names <= present:
                edits.append(replace(statement, _call(statement, function, names | present, indent_of(statement))))
            continue
        code = _call(statement, function, names, "")
        if line.follows:
            if block_of(statement)[-1] is statement:
                code += ";"  # Otherwise the cell would show the line's value.
            edits += insert_after(statement, code)
        else:
            if not names:
                code += "  # the next launch needs none of the names above"
            edits += insert_before(statement, code)
    return edits


def _call(statement: ast.stmt, function: str, names: set[str], indent: str) -> str:
    notebook = module_of(statement)
    words = [literal(notebook, name) for name in sorted(names, key=lambda name: (name.lower(), name))]
    return function + bracketed(words, len(function), indent, indent_unit(notebook))


def bracketed(words: list[str], used: int, indent: str, unit: str) -> str:
    """Returns a list in parentheses: on one line if it fits after `used` characters, and else in indented rows."""
    joined = ", ".join(words)
    if used + len(joined) <= _WIDEST_LINE:
        return f"({joined})"
    rows = textwrap.wrap(f"{joined},", _WIDEST_ROW, break_long_words=False, break_on_hyphens=False)
    body = "".join(f"{indent}{unit}{row}\n" for row in rows)
    return f"(\n{body}{indent})"
