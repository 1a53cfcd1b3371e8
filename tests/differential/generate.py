"""Draws what notebooks and scripts have in common: state, workers, launches and neighbours."""

import re
from collections.abc import Sequence
from random import Random
from typing import TypeVar

from tests.differential.pieces import (
    CONTEXTS,
    LAUNCHES,
    LIBRARIES,
    NEIGHBOURS,
    SETTINGS,
    STATE,
    TENSORS,
    TORCH_CONTEXTS,
    USUAL_LENGTH,
    Piece,
    Table,
    bound_names,
    cells_of,
    fill,
    mentioned_names,
)
from tests.differential.program import Kind, Program
from tests.harness.cells import Cell

T = TypeVar("T")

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

MODULE_NAMES = ("common", "helpers", "core", "shared", "extras")
"""These modules hold the pieces of state.toml that a project keeps out of its main file."""


def draws_from_numpy(state: Piece) -> bool:
    return state.get("group") == "numpy-seed" and state.get("stateful", False)


class Writer:
    """Draws the choices for one program, and remembers their names, imports and files."""

    def __init__(self, random: Random, kind: Kind) -> None:
        self.random = random
        self.kind = kind
        self.without: set[str] = set()
        """These pieces are never drawn."""
        self.groups: set[str] = set()
        self.definitions: set[str] = set()
        """These cells define a worker, or something that its launch needs."""
        self.shapes: list[str] = []
        self.imports: list[str] = []
        self.files: dict[str, str] = {}
        self.context = self.piece(TORCH_CONTEXTS if kind is Kind.TORCH else CONTEXTS)
        self.workers_are_imported = kind is Kind.PROJECT and self.chance(25, "workers-in-a-neighbour")

    def pick(self, options: Sequence[T]) -> T:
        return self.random.choice(options)

    def chance(self, percent: int, shape: str | None = None) -> bool:
        hit = self.pick(range(100)) >= 100 - percent
        if hit and shape:
            self.shapes.append(shape)
        return hit

    def piece(self, table: Table, **values: object) -> Piece:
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
        for path, text in filled.get("files", {}).items():
            self.files[path] = fill(text, **values) + "\n"
        return filled

    def state(self, table: Table, rare: bool = False, **values: object) -> Piece:
        free = {}
        for name, piece in table.items():
            if piece.get("rare", False) == rare and piece.get("group", name) not in self.groups:
                free[name] = piece
        state = {"cells": "", **self.piece(free, ctx=self.context["name"], **values)}
        self.groups.add(state.get("group", state["shape"]))
        if "agrees" in state:
            state["use"] = state["agrees"]
        return state

    def settings(self, length: int = USUAL_LENGTH) -> Piece:
        return self.state(SETTINGS, length=length)

    def perhaps_settings(self) -> list[Piece]:
        if not self.workers_are_imported and self.chance(30):
            return [self.settings()]
        return []

    def states(self) -> list[Piece]:
        count = self.pick([1, 2, 2, 3, 3, 4])
        if self.workers_are_imported:
            return [self.state(NEIGHBOURS) for _ in range(count)]
        own_table = {Kind.PROJECT: NEIGHBOURS, Kind.TORCH: TENSORS}.get(self.kind)
        states = []
        for number in range(count):
            if own_table and (number == 0 or self.chance(30)):
                states.append(self.state(own_table))
            elif self.chance(30):
                states.append(self.state(LIBRARIES))
            elif self.kind is Kind.PROJECT and self.chance(35):
                states.append(self.imported_state(MODULE_NAMES[number]))
            else:
                states.append(self.state(STATE))
        if self.chance(2):
            states.append(self.state(STATE | LIBRARIES, rare=True))
        return states

    def imported_state(self, module: str) -> Piece:
        """A piece of state.toml whose cells stand in a neighbour."""
        fitting = {}
        for name, piece in STATE.items():
            if not piece.get("once") and "scope" not in piece and "$ctx" not in piece["cells"]:
                fitting[name] = piece
        state = self.state(fitting)
        self.shapes.append(f"{state['shape']}@neighbour")
        users = [state[key] for key in ("use", "change", "look") if key in state]
        self.move_to_neighbour(module, cells_of(state["cells"]), users)
        # A function that made such a change would bind a local name, and so hide the imported one.
        if bound_names([state.get("change", "")]):
            del state["change"]
        return state | {"cells": ""}

    def move_to_neighbour(self, module: str, sources: list[str], users: list[str]) -> None:
        """Writes the module, and makes the main program import the names that `users` need."""
        needed = mentioned_names(sources)
        header = []
        for line in dict.fromkeys(self.imports):
            if bound_names([line]) & (needed - bound_names(sources)):
                header.append(line)
        if self.context["name"] in needed:
            header.append(self.context["cells"])
        self.files[f"{module}.py"] = "\n\n".join(["\n".join(header), *sources]).lstrip("\n") + "\n"
        names = bound_names(sources) & mentioned_names(users)
        self.imports.append(f"from {module} import {', '.join(sorted(names))}")

    def launcher(self, states: list[Piece], names: dict[str, str]) -> Piece:
        passed = [state for state in states if "argument" in state]
        fitting = {}
        for name, launcher in LAUNCHES["torch-launchers" if self.kind is Kind.TORCH else "launchers"].items():
            if passed and "$arguments" not in launcher["code"]:
                continue
            # A loader seeds NumPy in its workers from torch's generator, so a fork would differ from run to run.
            if "DataLoader" in launcher["code"] and any(map(draws_from_numpy, states)):
                continue
            if not (self.workers_are_imported and "cells" in launcher):
                fitting[name] = launcher
        has_context = self.context["name"] == "ctx"
        # Each child of a torch program takes seconds to start, so few such programs have two.
        is_alone = any(state.get("stateful") for state in states) or (self.kind is Kind.TORCH and self.chance(50))
        launcher = self.piece(
            fitting,
            **names,
            size=1 if is_alone else self.pick([1, 1, 2]),
            mp_context=", mp_context=ctx" if has_context else "",
            loader_context=", multiprocessing_context=ctx" if has_context else "",
            arguments="".join(f", {state['argument']}" for state in passed),
        )
        launcher["params"] = ", ".join([launcher.get("params", "x"), *(state["parameter"] for state in passed)])
        return launcher

    def place(self, launcher: Piece, states: list[Piece], names: dict[str, str]) -> Piece:
        needs_globals = "cells" in launcher or any("argument" in state for state in states)
        fitting = {}
        for name, place in LAUNCHES["places"].items():
            if launcher.get("names_target") and "target" in place:
                continue
            if "module" in place and (needs_globals or self.kind is not Kind.PROJECT):
                continue
            if not (self.workers_are_imported and "extra" in place):
                fitting[name] = place
        return self.piece(fitting, **names, results=comparable("results", states))

    def worker(self, launcher: Piece, place: Piece, names: dict[str, str]) -> Piece:
        may_be_local = place.get("is_function") and not launcher.get("names_target") and not self.workers_are_imported
        fitting = {}
        for name, worker in LAUNCHES["datasets" if launcher.get("dataset") else "workers"].items():
            if launcher.get("pool", True) and not worker.get("pickles", True):
                continue
            if name in launcher.get("unfit_workers", []):
                continue
            if may_be_local or "local" not in worker:
                fitting[name] = worker
        return self.piece(fitting, **names, params=launcher["params"])

    def launch(self, work: str, states: list[Piece], first: str) -> tuple[list[str], list[str]]:
        """The cells that define a worker, and the cells that launch it."""
        names = {"work": work, "Work": work.title(), "ctx": self.context["name"]}
        launcher = self.launcher(states, names)
        place = self.place(launcher, states, names)
        worker = self.worker(launcher, place, names)

        helpers, uses = [], [state["use"] for state in states if "given" not in state]
        has_daemons = launcher.get("pool", True) and launcher.get("daemons", True)
        if not has_daemons and self.kind is not Kind.TORCH and self.chance(20, "grandchild"):
            helpers, uses = [fill(GRANDCHILD, **names, value=as_list(uses))], [f"through_a_child_of_{work}(x)"]
        elif self.chance(25, "through-a-helper"):
            helpers, uses = [f"def measure_{work}(x):\n    return {as_list(uses)}"], [f"measure_{work}(x)"]
        uses += [state["given"] for state in states if "given" in state]
        uses += [piece["extra"] for piece in (launcher, place, worker) if "extra" in piece]
        body = fill(launcher.get("finish", "return $value"), value=as_list([first, *uses]))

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
        if "module" in place:
            self.move_to_neighbour(f"{work}_runner", [fill(place["module"], launch=code)], launching)
        if self.workers_are_imported:
            self.move_to_neighbour(f"{work}_jobs", definitions, [worker["target"]])
            definitions = []
        self.definitions.update(definitions, launching[:-1])
        shown = comparable("results", states)
        if "look" in worker:
            shown += f", {worker['look']}"
        return definitions, [*launching, f'print("=", {shown})']

    def parent_calls(self, states: list[Piece], when: str) -> list[str]:
        if not self.chance(35, f"parent-call-{when}"):
            return []
        state = self.pick(states)
        call = re.sub(r"\bx\b", "4", state["use"])
        if "agrees" in state:
            call = f"len({call}) > 0"
        return [f'print("=", {call})']

    def course(self, states: list[Piece], launching: list[str]) -> list[str]:
        """These cells follow the set-up: the first launch, perhaps changes and a second launch, and the checks."""
        sources = [*self.parent_calls(states, "before"), *launching]
        if self.chance(20 if self.kind is Kind.TORCH else 45, "second-launch"):
            sources += [state["change"] for state in states if "change" in state and self.chance(65)]
            sources += self.parent_calls(states, "between")
            if self.chance(40, "second-worker"):
                definitions, launching = self.launch("check", states[: self.pick([1, 2, 4])], "x")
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

    def header(self) -> str:
        return "\n".join([*dict.fromkeys(self.imports), self.context["cells"]])

    def finish(self, cells: list[Cell]) -> Program:
        if self.chance(15, "two-space-indent"):
            cells = [Cell(kind, source.replace("    ", "  ")) for kind, source in cells]
        machine = self.pick(["macos", "linux-3.14"])
        return Program(tuple(cells), self.files, self.kind, machine, tuple(dict.fromkeys(self.shapes)))


def as_list(expressions: list[str]) -> str:
    return f"[{', '.join(expressions)}]"


def comparable(expression: str, states: list[Piece]) -> str:
    """An expression for that value, in which what differs from run to run shows only as agreement with the parent."""
    for state in states:
        if "agrees" in state:
            expression = f'str({expression}).replace({state["agrees"]}, "as in the parent")'
    return expression
