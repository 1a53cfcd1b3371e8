"""Pins of other libraries that would bring an old torch back, beside an install of torch_xla."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.codemods.xla_xrt_setup.installs import xrt_lines
from spawnfix.codemods.xla_xrt_setup.stripping import pip_request
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.documents.shell import ShellLine, Word, parse_magic
from spawnfix.editing.statements import edit
from spawnfix.processes.xla_usage import xla_imports
from spawnfix.program import Program
from spawnfix.syntax.nodes import Source, source_of, span

_HOLDS_TORCH_BACK = re.compile(r"(fastai(?===2\.[0-7]\b)|fastcore(?===1\.[0-5]\b))==[\d.]+$")
"""These versions of fastai refuse today's torch, and today's fastai refuses those of fastcore."""


def old_pins(program: Program) -> Iterator[Problem]:
    if not program.main.mentions("fastai==", "fastcore=="):
        return
    installed = [(source, word) for source, line in _lines(program) for word in _packages(line)]
    has_installer = any(line.rewrite.installs for line in xrt_lines(program))
    if not has_installer and not any("torch_xla" in word.value.replace("-", "_") for _, word in installed):
        return
    pins = [(source, word) for source, word in installed if _HOLDS_TORCH_BACK.match(word.value)]
    fix = Fix("Drop the pins", partial(_unpin, pins), safe=False)
    for source, word in pins:
        is_fastai = word.value.startswith("fastai")
        fault = "holds torch back, which breaks" if is_fastai else "is too old for a fastai that suits"
        message = (
            f"`{word.value}` {fault} today's torch_xla. The fix drops the pin. "
            "It is unsafe, because code that needs this version has to be updated by hand."
        )
        if place := _place_of(program, source, word):
            yield Problem(place, message, fix)


def _lines(program: Program) -> Iterator[tuple[Source, ShellLine]]:
    yield from ((written.source, written.line) for written in program.shell_lines() if not written.is_in_strings)
    for source in program.main.sources:
        for magic in source.parsed.magics:
            if magic.name == "pip" and (line := parse_magic(source.text, magic)):
                yield source, line


def _packages(line: ShellLine) -> Iterator[Word]:
    for pipeline in line.pipelines:
        for verb, packages in map(pip_request, pipeline):
            if verb == "install":
                yield from packages


def _place_of(program: Program, source: Source, word: Word) -> ast.stmt | None:
    """A `%%bash` cell has no statements, so its pins are reported at the import of torch_xla, or the first one."""
    own = [each for each in program.index.statements if source_of(each) is source]
    holding = [each for each in own if span(each)[0] <= word.start < span(each)[1]]
    others = [*(each.statement for each in xla_imports(program.main)), *program.index.statements]
    return holding[-1] if holding else next(iter(others), None)


def _unpin(pins: list[tuple[Source, Word]]) -> list[Edit]:
    return [edit(source, word.start, word.end, word.value.partition("==")[0]) for source, word in pins]
