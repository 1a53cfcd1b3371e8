"""Hands an entry's shell code to the tracer: `.sh` files, shell cells, `!` lines and the strings of `subprocess`."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from spawnfix.documents.bash.tracing import Call, trace
from spawnfix.documents.bash.tree import ShellSyntaxError
from spawnfix.documents.bash.values import UNKNOWN, Value, computed, joined, written
from spawnfix.documents.shell import SHELL_MAGICS, command_start
from spawnfix.documents.syntax import MagicCall
from spawnfix.processes.commands import command_statements, shell_bodies, string_spans
from spawnfix.project.entry import Entry
from spawnfix.semantics.values import constant
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.nodes import Source, source_of, start

_INSTALL = re.compile(r"\b(?:pip3?|conda|mamba) +(?:-\S+ +)*(?:install|uninstall|show)\b[^;&|\n]*")
_IPYTHON_FIELD = re.compile(r"\$\{[^{}]*\}|(\$\$|\{\{|\}\})|\$([^\W\d][\w.]*)|\{([^{}]*)\}")
_STRING_FIELD = re.compile(r"""\{[^{}]*\}|%(?:\(\w+\))?[sd]|\\[n\n"']|\n""")
_PAIRED = re.compile(r"""["'`()<>]""")


@dataclass(frozen=True, eq=False)
class ShellText:
    """A stretch of a cell that one shell runs."""

    source: Source
    start: int
    end: int
    magic: MagicCall | None = None
    """It is the text of this `!` line."""
    statement: ast.stmt | None = None
    """Python puts it together from the strings of this statement, and perhaps from others."""

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def may_hold(self, pattern: re.Pattern[str]) -> bool:
        """Tells whether the text is worth parsing. The packages that it installs do not count."""
        return bool(pattern.search(self.text) and pattern.search(_INSTALL.sub("", self.text)))


@fact
def shell_texts(entry: Entry) -> list[ShellText]:
    """Returns the entry's shell code in reading order, without what Python puts together."""
    found = [ShellText(source, first, len(source.text)) for source, first in shell_bodies(entry)]
    for call in entry.main.index.calls["get_ipython"]:
        if isinstance(call, MagicCall) and call.magic.name in (*SHELL_MAGICS, "run"):
            source = source_of(call)
            found.append(ShellText(source, command_start(source.text, call.magic), call.magic.end, call))
    return sorted(found, key=lambda each: (each.source.cell, each.start))


@fact
def texts_in_strings(entry: Entry) -> list[ShellText]:
    found = []
    for statement in sorted(command_statements(entry), key=start):
        if spans := string_spans(statement):
            found.append(ShellText(source_of(statement), spans[0][0], spans[-1][1], statement=statement))
    return found


@fact
def calls_in(entry: Entry, text: ShellText) -> list[Call] | None:
    """Returns the commands that a text may run, or None if it is not shell syntax."""
    source = text.source
    if text.statement:
        code = joined((joined(_string_parts(source.text, *span)) for span in string_spans(text.statement)), " ")
    elif text.magic:
        code = joined(_line_parts(entry, text, text.magic))
    else:
        code = written(source.text, text.start, text.end)
    with suppress(ShellSyntaxError):
        return trace(code, None if source.in_notebook else source.path.name)
    if text.statement:  # The other half of a quote or a bracket may be in another statement.
        with suppress(ShellSyntaxError):
            return trace(Value(tuple(replace(piece, text=_PAIRED.sub(" ", piece.text)) for piece in code.pieces)))
    return None


def _string_parts(code: str, first: int, last: int) -> Iterator[Value]:
    for field in _STRING_FIELD.finditer(code, first, last):
        yield written(code, first, field.start())
        yield UNKNOWN if field[0][0] in "{%" else computed(field[0][-1] if field[0][-1] in "\"'" else " ")
        first = field.end()
    yield written(code, first, last)


def _line_parts(entry: Entry, text: ShellText, magic: MagicCall) -> Iterator[Value]:
    """Fills in `{name}` and `$name` as IPython does. A name that Python lacks is left to the shell."""
    code, first = text.source.text, text.start
    names = {name.id: name for name in magic.args if isinstance(name, ast.Name) and resolve(name)}
    if magic.magic.name == "run":
        yield computed("python")
        first += len("run")
    for field in _IPYTHON_FIELD.finditer(code, first, text.end):
        doubled, variable, expression = field.groups()
        if doubled:
            value = computed(doubled[0])
        elif expression is not None or (variable and variable.partition(".")[0] in names):
            value = _python_value(entry, (variable or expression).strip(), names)
        else:
            continue
        yield written(code, first, field.start())
        yield value
        first = field.end()
    yield written(code, first, text.end)


def _python_value(entry: Entry, expression: str, names: dict[str, ast.Name]) -> Value:
    if expression == "sys.executable":
        return computed("python")
    value = constant(entry, names[expression]) if expression in names else None
    return computed(str(value)) if isinstance(value, str | int) else UNKNOWN
