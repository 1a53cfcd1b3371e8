"""Notebooks put together from the pieces in state.toml and launches.toml."""

import re
import textwrap
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from string import Template
from typing import Any, TypeVar

import hypothesis
from hypothesis import strategies as st

from tests.harness.cells import Cell

T = TypeVar("T")
Piece = dict[str, Any]

STATE = tomllib.loads(Path(__file__).with_name("state.toml").read_text("utf-8"))
LAUNCHES = tomllib.loads(Path(__file__).with_name("launches.toml").read_text("utf-8"))

EDIT = ("x * 101", "x * 1009")
"""A notebook that holds the first text is run, edited to hold the second, and run again."""

CONTEXTS = {
    "default-context": {"cells": "import multiprocessing as mp", "name": "mp", "weight": 3},
    "plain-import": {"cells": "import multiprocessing", "name": "multiprocessing"},
    "spawn-context": {
        "cells": 'import multiprocessing as mp\nctx = mp.get_context("spawn")',
        "name": "ctx",
        "weight": 2,
    },
    "forkserver-context": {
        "cells": 'from multiprocessing import get_context\nctx = get_context("forkserver")',
        "name": "ctx",
    },
    "set-start-method": {
        "cells": 'import multiprocessing as mp\nmp.set_start_method("spawn", force=True)',
        "name": "mp",
    },
}

GRANDCHILD = """\
def below_$work(x, out):
    out.put($value)

def through_a_child_of_$work(x):
    out = $ctx.SimpleQueue()
    child = $ctx.Process(target=below_$work, args=(x, out))
    child.start()
    value = out.get()
    child.join()
    return value"""


@dataclass(frozen=True)
class Program:
    """A script is one cell, of the kind `script`."""

    cells: tuple[Cell, ...]
    shapes: tuple[str, ...] = ()


def fill(template: str, **values: object) -> str:
    """Substitutes the names given. A value that stands alone on its line is indented as a block."""

    def block(match: re.Match[str]) -> str:
        return textwrap.indent(str(values[match[2]]), match[1]) if match[2] in values else match[0]

    return Template(re.sub(r"^( +)\$(\w+)$", block, template, flags=re.MULTILINE)).safe_substitute(values)


def cells_of(text: str) -> list[str]:
    return text.split("\n---\n") if text else []


class Writer:
    """Draws the choices for one program, and remembers their names and imports."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.without: set[str] = set()
        """These pieces are never drawn."""
        self.definitions: set[str] = set()
        """These cells define a worker, or something that its launch needs."""
        self.shapes: list[str] = []
        self.imports: list[str] = []

    def pick(self, options: Sequence[T]) -> T:
        return self.random.choice(options)

    def chance(self, percent: int, shape: str | None = None) -> bool:
        hit = self.pick(range(100)) >= 100 - percent
        if hit and shape:
            self.shapes.append(shape)
        return hit

    def piece(self, table: dict[str, Piece], **values: object) -> Piece:
        names = []
        for name, piece in table.items():
            if name not in self.without:
                names += [name] * piece.get("weight", 1)
        name = self.pick(names)
        self.shapes.append(name)
        self.imports += table[name].get("imports", [])
        values |= {letter: self.pick(range(2, 10)) for letter in "abc"}
        filled = {"shape": name}
        for key, item in table[name].items():
            filled[key] = fill(item, **values) if isinstance(item, str) else item
        return filled

    def states(self, context: str) -> list[Piece]:
        rare = [True] if self.chance(2) else []
        return [
            self.piece(
                {
                    name: piece
                    for name, piece in STATE.items()
                    if piece.get("rare", False) == is_rare and name not in self.shapes
                },
                ctx=context,
            )
            for is_rare in [False] * self.pick([1, 2, 2, 3, 3, 4]) + rare
        ]

    def launch(self, work: str, context: str, states: list[Piece], first: str) -> tuple[list[str], list[str]]:
        """The cells that define a worker, and the cells that launch it."""
        names = {"work": work, "Work": work.title(), "ctx": context}
        size = 1 if any(state.get("stateful") for state in states) else self.pick([1, 1, 2])
        mp_context = ", mp_context=ctx" if context == "ctx" else ""
        launcher = self.piece(LAUNCHES["launchers"], **names, size=size, mp_context=mp_context)
        is_pool, names_target = launcher.get("pool", True), launcher.get("names_target")
        places = {name: place for name, place in LAUNCHES["places"].items() if not (names_target and "target" in place)}
        place = self.piece(places, **names)
        workers = {
            name: worker
            for name, worker in LAUNCHES["workers"].items()
            if (worker.get("pickles", True) or not is_pool)
            and ("local" not in worker or (place.get("is_function") and not names_target))
        }
        worker = self.piece(workers, **names, params=launcher.get("params", "x"))

        helpers, uses = [], [state["use"] for state in states]
        if not (is_pool and launcher.get("daemons", True)) and self.chance(20, "grandchild"):
            helpers, uses = [fill(GRANDCHILD, **names, value=as_list(uses))], [f"through_a_child_of_{work}(x)"]
        elif self.chance(25, "through-a-helper"):
            helpers, uses = [f"def measure_{work}(x):\n    return {as_list(uses)}"], [f"measure_{work}(x)"]
        extras = [piece["extra"] for piece in (launcher, place, worker) if "extra" in piece]
        body = fill(launcher.get("finish", "return $value"), value=as_list([first, *uses, *extras]))

        code = fill(launcher["code"], target=place.get("target", worker["target"]))
        if "local" in worker:
            code = f"{fill(worker['local'], body=body)}\n\n{code}"
        definitions = [
            *helpers,
            *cells_of(place.get("before", "")),
            *cells_of(fill(worker.get("cells", ""), body=body)),
            *cells_of(fill(launcher.get("cells", ""), target=worker["target"])),
        ]
        launching = cells_of(fill(place["cells"], launch=code, target=worker["target"]))
        self.definitions.update(definitions, launching[:-1])
        return definitions, [*launching, 'print("=", results)']

    def parent_calls(self, states: list[Piece], when: str) -> list[str]:
        if not self.chance(35, f"parent-call-{when}"):
            return []
        return ['print("=", {})'.format(re.sub(r"\bx\b", "4", self.pick(states)["use"]))]

    def course(self, context: str, states: list[Piece], launching: list[str]) -> list[str]:
        """These cells follow the set-up: the first launch, perhaps changes and a second launch, and the checks."""
        sources = [*self.parent_calls(states, "before"), *launching]
        if self.chance(45, "second-launch"):
            sources += [state["change"] for state in states if "change" in state and self.chance(65)]
            sources += self.parent_calls(states, "between")
            if self.chance(40, "second-worker"):
                definitions, launching = self.launch("check", context, states[: self.pick([1, 2, 4])], "x")
                sources += [*definitions, *launching]
            else:
                sources += launching[-2:]
        elif self.chance(30, "change-after-the-launch"):
            sources += [state["change"] for state in states if "change" in state]
        sources += self.parent_calls(states, "after")
        sources += [f'print("=", {state["look"]})' for state in states if "look" in state]
        return sources

    def interleave(self, *rows: list[str]) -> list[str]:
        """All their cells in one row, each row's own order kept."""
        waiting, merged = [list(row) for row in rows], []
        while waiting := [row for row in waiting if row]:
            merged.append(self.pick(waiting).pop(0))
        return merged

    def lay_out(self, sources: list[str]) -> list[Cell]:
        """Joins some cells, puts text between others, and picks an indent."""
        cells: list[Cell] = []
        for source in sources:
            if cells and not source.startswith("%%") and not cells[-1].source.startswith("%%") and self.chance(30):
                cells[-1] = Cell("code", f"{cells[-1].source}\n\n{source}")
                continue
            if self.chance(10):
                cells.append(Cell("markdown", "Some words."))
            cells.append(Cell("code", source))
        if self.chance(15, "two-space-indent"):
            return [Cell(kind, source.replace("    ", "  ")) for kind, source in cells]
        return cells


def as_list(expressions: list[str]) -> str:
    return f"[{', '.join(expressions)}]"


def write_notebook(random: Random) -> Program:
    writer = Writer(random)
    context = writer.piece(CONTEXTS)
    states = writer.states(context["name"])
    edited = writer.chance(8, "edit-and-rerun")
    definitions, launching = writer.launch("work", context["name"], states, EDIT[0] if edited else "x")

    sources = writer.interleave(definitions, *(cells_of(state["cells"]) for state in states))
    if not edited and writer.chance(5, "chdir"):
        sources.append('import os\nos.makedirs("runs", exist_ok=True)\n%cd runs')
    sources += writer.course(context["name"], states, launching)
    imports = "\n".join([*dict.fromkeys(writer.imports), context["cells"]])
    return Program(tuple(writer.lay_out([imports, *sources])), tuple(dict.fromkeys(writer.shapes)))


def sample(count: int, seed: int, write: Callable[[Random], Program] = write_notebook) -> list[Program]:
    """Evenly drawn, and the same everywhere.

    Hypothesis's own draws favour first options and vary with the constants in spawnfix's source, so they would neither
    measure a rate of cures nor repeat in CI.
    """
    return [write(Random(f"{seed}-{number}")) for number in range(count)]


def smallest(
    condition: Callable[[Program], bool], tries: int, seed: int, write: Callable[[Random], Program] = write_notebook
) -> Program | None:
    """Lets hypothesis search for a program that meets the condition, and shrink it."""
    programs = st.randoms(use_true_random=False).map(write)
    settings = hypothesis.settings(max_examples=tries, database=None, deadline=None, derandomize=False)
    try:
        return hypothesis.find(programs, condition, settings=settings, random=Random(seed))
    except hypothesis.errors.NoSuchExample:
        return None
