"""Which runs are versions of one cell, and in what order the cells stand."""

import pytest
from IPython.core.inputtransformer2 import TransformerManager

from spawnfix.magic import bundle
from spawnfix.magic.history import CellRun, History, Offer

WORK, EDITED = "def work(n):\n    return helper(n)", "def work(n):\n    return helper(n) + 1"
LAUNCH = "mp.spawn(work, nprocs=2)"


def history_of(*runs: str | tuple[str, str | None] | tuple[str, str | None, str]) -> History:
    history = History()
    for count, run in enumerate(runs, 1):
        history.add(CellRun(count, run) if isinstance(run, str) else CellRun(count, *run))
    return history


def sources(*runs: str | tuple[str, str | None] | tuple[str, str | None, str]) -> list[str]:
    return [cell.source for cell in history_of(*runs).cells]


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
    assert [cell.name for cell in history_of(WORK, LAUNCH, EDITED).cells] == ["In [3]", "In [2]"]


def test_a_helper_that_was_added_for_a_launch_goes_above_it() -> None:
    helper = "def helper(n): pass"
    assert sources(WORK, LAUNCH, helper, "other = 1", LAUNCH) == [WORK, helper, LAUNCH, "other = 1"]


def test_what_mended_a_failed_cell_goes_above_it() -> None:
    setting = "os.environ['A'] = '1'"
    assert sources((LAUNCH, None, "KeyError: 'A'"), setting, LAUNCH) == [setting, LAUNCH]


def test_own_cells_and_cells_that_never_ran_do_not_count() -> None:
    broken = ("def work(", "a", "SyntaxError: incomplete input")
    runs = [(WORK, "a"), "%load_ext spawnfix\n%spawnfix", broken, "# check\n%spawnfix --fix", "x = 1\n%spawnfix"]
    assert sources(*runs) == [WORK, "x = 1"]


def test_an_offer_takes_its_place_wherever_it_is_run() -> None:
    history = history_of((WORK, "a"), (LAUNCH, "b"))
    module, imported = f"%%writefile w.py\n{WORK}", "from w import work"
    first = history.cells[0]
    history.expect([Offer("x, new", module, module, above=first), Offer("y, corrected", imported, imported, first)])
    for count, source in enumerate([module, imported, module], 3):
        history.add(CellRun(count, source, f"new-{count}"))
    assert [cell.source for cell in history.cells] == [module, imported, LAUNCH]


@pytest.mark.parametrize(
    "body",
    [
        "x = 1",
        "a = '''\\n''' + \"\"\"'''''\"\"\" + '\\\\'",
        "'''\n>>> f()\n... g\n'''",
        "# ==== a, new ====",
        "'\x1b\f'",
    ],
)
def test_a_file_comes_through_the_bundle_as_it_is(body: str) -> None:
    parts = [("a, new", f"%%writefile 'it is.py'\n{body}"), ("b, corrected", "y = 2")]
    cell, calls = bundle.join(parts), []

    class Shell:
        def run_cell_magic(self, *arguments: str) -> None:
            calls.append(arguments)

    exec(TransformerManager().transform_cell(cell), {"get_ipython": Shell})
    assert calls == [("writefile", "'it is.py'", f"{body}\n")]
    assert bundle.split(cell) == parts


def test_what_works_only_alone_in_a_cell_is_respelled() -> None:
    cell = bundle.join([("a, unchanged", "cd /data"), ("b, unchanged", "  if x:\n    y = 1")])
    assert [text for _, text in bundle.split(cell)] == ["%cd /data", "if x:\n  y = 1"]
