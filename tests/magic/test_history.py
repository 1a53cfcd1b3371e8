"""Which runs are versions of one cell, and in what order the cells stand."""

import pytest

from spawnfix.documents.model import Cell
from spawnfix.magic.history import KernelCell, rebuilt_cells
from spawnfix.magic.log import CellRun, Correction

WORK, EDITED = "def work(n):\n    return helper(n)", "def work(n):\n    return helper(n) + 1"
LAUNCH = "mp.spawn(work, nprocs=2)"


def rebuilt(*runs, corrections=()):
    log = [CellRun(count, *([run] if isinstance(run, str) else run)) for count, run in enumerate(runs, 1)]
    return rebuilt_cells(log, corrections)


def sources(*runs, corrections=()):
    return [each.cell.source for each in rebuilt(*runs, corrections=corrections)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (LAUNCH, LAUNCH),
        (WORK, EDITED),
        (LAUNCH, "mp.spawn(work, nprocs=4, join=True)"),
        ("import os\nimport sys", "import os\nimport re\nimport sys"),
        ("rate = 0.1", "rate = 0.01"),
        ("%%writefile a.py\nx = 1", "%%writefile a.py\nprint(2)"),
        ("def work(n)\n    return helper(n)", WORK),
    ],
)
def test_an_edit_replaces_its_cell(old: str, new: str) -> None:
    assert sources(old, "other = 1", new) == [new, "other = 1"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a = load(1)", "b = load(1)"),
        ("df = load()", "df = clean(df)"),
        ("df = df.dropna()", "df = df.fillna(0)"),
        ("flags['a'] = 1", "flags['b'] = 1"),
        ("items.append(1)", "items.append(2)"),
        (LAUNCH, "mp.spawn(evaluate, nprocs=2)"),
        ("import a, b\ndef f(): pass", "import a, b\ndef g(): pass"),
        ("%%writefile a.py\nx = 1", "%%writefile -a a.py\nx = 1"),
        ("!pip install a", "!pip install b"),
    ],
)
def test_cells_that_only_look_alike_both_stay(one: str, other: str) -> None:
    assert sources(one, other) == [one, other]


def test_ids_decide_where_they_are_sent() -> None:
    assert sources((WORK, "a"), (LAUNCH, "b"), (LAUNCH, "c"), ("x = 1", "a")) == ["x = 1", LAUNCH, LAUNCH]


def test_a_cell_from_before_the_loading_gets_its_id() -> None:
    assert sources(WORK, (EDITED, "a"), ("# later", "a")) == ["# later"]


def test_a_cell_is_named_by_its_last_run() -> None:
    assert [cell.last_run for cell in rebuilt(WORK, LAUNCH, EDITED)] == [3, 2]


def test_a_helper_that_was_added_for_a_launch_goes_above_it() -> None:
    helper = "def helper(n): pass"
    assert sources(WORK, LAUNCH, helper, "other = 1", LAUNCH) == [WORK, helper, LAUNCH, "other = 1"]


def test_what_mended_a_failed_cell_goes_above_it() -> None:
    setting = "os.environ['A'] = '1'"
    assert sources((LAUNCH, None, "KeyError: 'A'"), setting, LAUNCH) == [setting, LAUNCH]


def test_own_cells_and_cells_that_never_ran_do_not_count() -> None:
    broken = ("def work(", "a", "SyntaxError: incomplete input")
    runs = [(WORK, "a"), "%load_ext spawnfix\n%spawnfix", broken, "# check\n%spawnfix --fix", "x = 1\n%spawnfix"]
    assert sources(*runs) == [WORK, "x = 1\n%spawnfix"]


def test_a_corrected_text_replaces_its_cell_unless_it_runs_in_another() -> None:
    imported = "from w import work"
    corrections = [Correction(WORK, imported)]
    assert sources(WORK, LAUNCH, (imported, "a"), corrections=corrections) == [imported, LAUNCH]
    assert sources((WORK, "a"), (imported, "b"), corrections=corrections) == [WORK, imported]


def test_only_the_runs_since_the_last_save_are_added_to_the_saved_cells() -> None:
    before, now = (1, 1), (2, 2)
    runs = [CellRun(1, "scratch = 1", saved=before), CellRun(2, WORK, "a", saved=before)]
    runs += [CellRun(3, EDITED, "a", saved=now), CellRun(4, "new = 1", "b", saved=now)]
    cells = rebuilt_cells(
        runs,
        saved=[KernelCell(cell, is_saved=True) for cell in (Cell(WORK, is_python=False), Cell(WORK), Cell(LAUNCH))],
        stamp=now,
    )
    assert [(each.cell.source, each.last_run) for each in cells] == [
        (WORK, 0),
        (EDITED, 3),
        (LAUNCH, 0),
        ("new = 1", 4),
    ]


def test_a_name_that_two_cells_each_bind_for_themselves_moves_neither() -> None:
    first, second = "with Pool() as pool:\n    pool.map(a, [])", "with Pool() as pool:\n    pool.map(b, [])"
    assert sources((first, "1"), (second, "2"), (first, "1")) == [first, second]
