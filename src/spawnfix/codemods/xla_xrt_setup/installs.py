"""Replaces the lines that install XRT's wheels with one that installs today's torch_xla where it is missing."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.codemods.xla_xrt_setup.shell import Rewrite, without_xrt
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.documents.syntax import MagicCall
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import indent_of, line_end, stands_alone
from spawnfix.editing.statements import edit, remove, replace
from spawnfix.editing.style import styled
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.nodes import Source, block_of, function_of, parent, source_of, span, statement_of, text
from spawnfix.syntax.scopes import imported_name

_VERSION = "2.9.0"
_NEEDS_TORCHVISION = {"torchvision", "timm", "fastai"}
_WHEEL_FIELD = re.compile(r"(?m)^[ \t\f]*VERSION\b.*@param.*nightly")
_FAILURE = "This sets up XRT, which Colab and Kaggle no longer offer: its installer and wheels fail or break torch_xla."
_CURE = "The fix installs today's torch_xla where it is missing, and keeps other packages."


@dataclass(frozen=True)
class _Line:
    statement: ast.stmt
    escape: str
    rewrite: Rewrite


@fact
def packages_imported(program: Program) -> frozenset[str]:
    stars = [star.module or "" for star in program.index.star_imports]
    return frozenset(name.partition(".")[0] for name in (*map(imported_name, program.index.imports), *stars))


@fact
def xrt_lines(program: Program) -> list[_Line]:
    found = []
    for statement in program.index.statements:
        call = statement.value if isinstance(statement, ast.Expr) else None
        if isinstance(call, MagicCall) and call.magic.name in ("!", "pip", "run", "env", "set_env", "system", "sx"):
            written = source_of(call).text[call.magic.start : call.magic.end]
            command = written.lstrip("!% ")
            if rewrite := without_xrt(command, packages_imported(program)):
                found.append(_Line(statement, written.removesuffix(command), rewrite))
    return found if any(line.rewrite.is_xrt for line in found) else []


def installers(program: Program) -> Iterator[Problem]:
    lines = xrt_lines(program)
    if not any(line.rewrite.installs for line in lines):
        lines = [line for line in lines if line.rewrite.is_xrt]
    fix = Fix("Use today's set-up", partial(_modernize, program, lines))
    for line in lines:
        if line.rewrite.installs:
            message = f"{_FAILURE} {_CURE}"
        elif line.rewrite.is_xrt:
            message = "This belongs to the set-up of XRT, which Colab and Kaggle no longer offer. The fix removes it."
        else:
            message = "This changes torch to suit XRT's wheels, which breaks today's torch_xla. The fix drops that."
        yield Problem(line.statement, message, fix)


def _modernize(program: Program, lines: list[_Line]) -> list[Edit]:
    edits, doomed = [], []
    served: set[ast.AST] = set()
    for line in lines:
        statement, rewrite = line.statement, line.rewrite
        parts = [line.escape + rewrite.kept] if rewrite.kept else []
        block = statement if isinstance(parent(statement), ast.Module) else block_of(statement)[0]
        if rewrite.installs and block not in served and not any(_is_unconditional(other) for other in served):
            served.add(block)
            parts.insert(0, indented(_install(program, rewrite.condition), indent_of(statement)).lstrip())
        if parts:
            edits.append(replace(statement, f"\n{indent_of(statement)}".join(parts)))
        else:
            doomed.append(statement)
    settings = _unused_settings(program, lines)
    removals = remove([*_with_emptied_tests(doomed), *settings])
    # A `pass` in a setting's place must not keep the comment that makes it a form field.
    whole = {
        replace(s, "pass"): edit(source_of(s), span(s)[0], line_end(s), "pass") for s in settings if stands_alone(s)
    }
    return [*edits, *(whole.get(removal, removal) for removal in removals)]


def _with_emptied_tests(doomed: list[ast.stmt]) -> list[ast.stmt]:
    """An `if` that held nothing else goes in their place."""
    found = []
    for statement in doomed:
        match outer := parent(statement):
            case ast.If(orelse=[]) if set(outer.body) <= set(doomed) and text(outer).startswith("if"):
                has_effect = any(isinstance(node, ast.Call | ast.NamedExpr) for node in ast.walk(outer.test))
                found.append(statement if has_effect else outer)
            case _:
                found.append(statement)
    return found


def _is_unconditional(statement: ast.AST) -> bool:
    return isinstance(parent(statement), ast.Module)


def _install(program: Program, condition: str) -> str:
    pip = f"!{condition}pip" if condition else "%pip"
    guard = styled(program, 'import importlib.util\nif importlib.util.find_spec("torch_xla") is None:\n    ')
    return f"{guard}{pip} install {_requirements(program)}"


def _requirements(program: Program) -> str:
    """pip replaces a torchvision that does not suit the new torch only if it is named."""
    imported = packages_imported(program)
    companions = ["torchvision"] * bool(imported & _NEEDS_TORCHVISION) + ["torchaudio"] * ("torchaudio" in imported)
    return " ".join([f"torch=={_VERSION}", *companions, f'"torch_xla[tpu]=={_VERSION}"'])


def _unused_settings(program: Program, lines: list[_Line]) -> list[ast.stmt]:
    """Such as the form field that chose the wheel's version."""
    gone = {line.statement for line in lines if not line.rewrite.kept}
    names = [name for statement in gone for name in ast.walk(statement) if isinstance(name, ast.Name)]
    fields = [b for b in program.index.globals.all("VERSION") if _WHEEL_FIELD.search(source_of(b.node).text)]
    return [
        binding.statement
        for binding in dict.fromkeys([*fields, *(binding for name in names for binding in resolve(name))])
        if binding.kind == "assign"
        and isinstance(binding.value, ast.Constant)
        and not function_of(binding.node)
        and getattr(binding.statement, "targets", None) == [binding.node]
        and all(statement_of(read) in gone for read in program.index.reads.get(binding.name, ()))
        and not any(re.search(rf"\b{binding.name}\b", source.text) for source in program.project.unparsed)
    ]


def shell_cells(program: Program, anchor: ast.AST) -> Iterator[Problem]:
    """A `%%bash` cell has no node of its own, so it is reported at `anchor`."""
    for source in program.sources:
        magic = source.parsed.cell_magic
        if magic and magic.name in ("bash", "sh", "shell") and (edits := _shell_edits(program, source)):
            message = f"{_FAILURE.replace('This', f'Cell {source.cell + 1}')} {_CURE}"
            yield Problem(anchor, message, Fix("Use today's set-up", edits.copy))


def _shell_edits(program: Program, source: Source) -> list[Edit]:
    lines = re.finditer(r"(?m)^([ \t]*)((?:.*\\\n)*.+)", source.text)
    found = [(line, rewrite) for line in lines if (rewrite := without_xrt(line[2], packages_imported(program)))]
    installing = [line for line, rewrite in found if rewrite.installs]
    edits = []
    for line, rewrite in found if installing else ():
        parts = [rewrite.kept] if rewrite.kept else []
        if line is installing[0] or (rewrite.installs and line[1]):
            parts.insert(0, f'python -c "import torch_xla" 2>/dev/null || pip install {_requirements(program)}')
        if parts or line[1]:  # a block of the shell must not be left empty
            edits.append(edit(source, line.start(2), line.end(), f"\n{line[1]}".join(parts) or ":"))
        else:
            edits.append(edit(source, line.start(), min(line.end() + 1, len(source.text)), ""))
    return edits
