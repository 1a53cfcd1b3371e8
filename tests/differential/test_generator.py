"""The generator draws every piece, and its programs can be compared and saved."""

import ast
from collections import Counter

import pytest

from tests.differential.judge import check_oracle, code_to_run
from tests.differential.mix import PERCENT, sample, smallest
from tests.differential.pieces import ALL_STATE, CONTEXTS, LAUNCHES, TORCH_CONTEXTS
from tests.differential.program import Kind, Program, parse_program
from tests.differential.scripts import LAYOUTS


@pytest.fixture(scope="module")
def programs() -> list[Program]:
    return sample(2000, seed=0)


def test_every_shape_is_generated_and_parses(programs: list[Program]) -> None:
    missing = {"workers@top", "workers@guard", "workers@main", "workers@locals", "workers-in-a-neighbour"}
    missing |= {"tutorial", "edit-and-rerun", "edit-a-setting-and-rerun", *LAYOUTS}
    for table in (ALL_STATE, CONTEXTS, TORCH_CONTEXTS, *LAUNCHES.values()):
        missing.update(name for name, piece in table.items() if piece.get("weight") != 0)
    for program in [*programs, *sample(200, 0, Kind.TORCH)]:
        missing.difference_update(program.shapes)
        for source in program.files.values():
            ast.parse(source)
        if program.is_script:
            compile(program.cells[0].source, program.filename, "exec")
    assert missing == set()


def test_the_kinds_are_mixed_as_stated(programs: list[Program]) -> None:
    counts = Counter(program.kind for program in programs)
    for kind, percent in PERCENT.items():
        assert 100 * counts[kind] / len(programs) == pytest.approx(percent, abs=3)


def test_only_projects_have_neighbours(programs: list[Program]) -> None:
    for program in programs:
        assert bool(program.files) == (program.kind is Kind.PROJECT)


def test_a_saved_program_is_read_back_the_same(programs: list[Program]) -> None:
    for program in programs:
        assert parse_program(str(program)) == program


def test_an_edited_setting_runs_the_cells_again(programs: list[Program]) -> None:
    edited = [program for program in programs if "edit-a-setting-and-rerun" in program.shapes]
    assert edited
    for program in edited[:20]:
        code = code_to_run(program)
        first, second = "".join(code[: len(code) // 2]), "".join(code[len(code) // 2 :])
        assert second == first.replace("384", "1536") != first


@pytest.mark.executed
@pytest.mark.parametrize("shape", [name for name, state in ALL_STATE.items() if "agrees" in state])
def test_what_differs_between_runs_is_printed_as_agreement(shape: str, programs: list[Program]) -> None:
    check_oracle(next(program for program in programs if shape in program.shapes and program.kind is not Kind.TORCH))


def test_a_notebook_shrinks_to_the_shape_at_fault() -> None:
    found = smallest(lambda notebook: "second-launch" in notebook.shapes, tries=200, seed=0, kind=Kind.NOTEBOOK)
    assert "second-launch" in found.shapes
    assert len(found.shapes) <= 8  # each has five: a context, a state, a launcher, a place and a worker
