"""Draws programs of every kind, each with the machine on which it is tried."""

from collections.abc import Callable
from functools import partial
from random import Random

import hypothesis
from hypothesis import strategies as st

from tests.differential.generate import Writer
from tests.differential.notebooks import write_notebook
from tests.differential.program import Kind, Program
from tests.differential.scripts import write_script

PERCENT = {Kind.NOTEBOOK: 40, Kind.SCRIPT: 30, Kind.PROJECT: 26, Kind.TORCH: 4}
"""Torch programs are few, since each of their children takes seconds to import it."""


def write_program(random: Random, kind: Kind | None = None) -> Program:
    """Under fork it runs to its end, and prints what it computes on lines that start with `=`."""
    if kind is None:
        kinds = []
        for option, percent in PERCENT.items():
            kinds += [option] * percent
        kind = random.choice(kinds)
    writer = Writer(random, kind)
    if kind is Kind.SCRIPT or (kind is not Kind.NOTEBOOK and writer.chance(50)):
        return write_script(writer)
    return write_notebook(writer)


def sample(count: int, seed: int, kind: Kind | None = None) -> list[Program]:
    """Evenly drawn, and the same everywhere.

    Hypothesis's own draws favour first options and vary with the constants in spawnfix's source, so they would neither
    measure a rate of cures nor repeat in CI.
    """
    return [write_program(Random(f"{seed}-{number}"), kind) for number in range(count)]


def smallest(condition: Callable[[Program], bool], tries: int, seed: int, kind: Kind | None = None) -> Program | None:
    """Lets hypothesis search for a program that meets the condition, and shrink it."""
    programs = st.randoms(use_true_random=False).map(partial(write_program, kind=kind))
    settings = hypothesis.settings(max_examples=tries, database=None, deadline=None, derandomize=False)
    try:
        return hypothesis.find(programs, condition, settings=settings, random=Random(seed))
    except hypothesis.errors.NoSuchExample:
        return None
