"""Which cells are to be run after a fix. Nothing is run here."""

import builtins
from dataclasses import replace
from pathlib import Path

import pytest

from spawnfix import engine
from spawnfix.disk.files import DiskFiles
from spawnfix.documents.model import Cell, Document
from spawnfix.live.gentlest import gentlest_fix
from spawnfix.live.next_steps import NextSteps, next_steps
from spawnfix.live.notebook import Kernel, on_kernel
from spawnfix.magic.outline import outline
from spawnfix.project.entry import OutOfStepsError
from spawnfix.settings import Platform, Settings

IMPORTS = "import multiprocessing as mp\nimport torch\nfrom torch.utils.data import DataLoader"
NET = "class Net:\n    pass"
WORK = "def work(item):\n    return item"
LAUNCH = "with mp.Pool() as pool:\n    out = pool.map(work, [model])"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def steps_after(*sources: str, lacking: str = "", not_run=(), failed=(), is_gentle=False) -> NextSteps:
    inputs = dict(enumerate((IMPORTS, *sources), 1))
    cells = [Cell(text, origin=n - 1, errors=("KeyboardInterrupt",) * (text in failed)) for n, text in inputs.items()]
    document = Document(Path("nb.ipynb"), tuple(cells), True)
    variables = {name for text in inputs.values() for name in outline(text).binds} - {lacking}
    kernel = Kernel({n: text for n, text in inputs.items() if text not in not_run}, variables | vars(builtins).keys())
    notebook = on_kernel(document, tuple(inputs), Settings(platform=Platform.MACOS, python_version=(3, 11)), kernel)
    if is_gentle:
        outcome = gentlest_fix(notebook, DiskFiles()).outcome
    else:
        outcome = engine.fix(notebook.document, notebook.settings, DiskFiles())
    assert outcome.changes and not outcome.remaining.findings
    return next_steps(notebook, outcome, DiskFiles())


def to_run(*sources: str, **state) -> str:
    steps = steps_after(*sources, **state)
    assert steps.reason_to_restart is None
    return "\n".join(steps.fixed.cells[index].source for index in steps.cells)


def test_an_instance_of_a_moved_class_is_made_and_trained_again() -> None:
    cell = to_run("data = load()", NET, WORK, "model = Net()", "fit(model, data)", "print(model)", LAUNCH)
    assert "model = Net()" in cell and "fit(model, data)" in cell
    assert "load()" not in cell and "print(model)" not in cell


def test_an_instance_that_no_launch_needs_is_left() -> None:
    assert "baseline" not in to_run(NET, WORK, "baseline = Net()", "model = Net()", LAUNCH)


def test_a_result_of_a_moved_function_is_not_computed_again() -> None:
    assert "model = work" not in to_run("def work(n):\n    return n + 1", "model = work(1)", LAUNCH)


def test_a_container_is_filled_again_from_empty() -> None:
    cell = to_run(NET, WORK, "model = []", "model.append(1)", "model.append(Net())", LAUNCH)
    assert cell.index("model = []") < cell.index("model.append(1)") < cell.index("model.append(Net())")


def test_a_value_that_a_later_cell_replaced_is_restored() -> None:
    assert "model = 1" in to_run(WORK, "model = 1", LAUNCH, "model = 2")


def test_a_name_that_the_kernel_lacks_is_made() -> None:
    assert "model = load()" in to_run(WORK, "model = load()", LAUNCH, lacking="model")


def test_a_process_is_made_again_before_it_is_started_again() -> None:
    cell = to_run(WORK, "p = mp.Process(target=work, args=(1,))", "p.start()", "p.join()")
    assert cell.index("mp.Process") < cell.index("p.start()") < cell.index("p.join()")


def test_a_loader_over_a_moved_dataset_is_made_and_read_again() -> None:
    dataset = "class Rows(torch.utils.data.Dataset):\n    def __getitem__(self, n):\n        return raw[n]"
    cells = ["raw = load()", dataset, "rows = Rows()", "loader = DataLoader(rows, num_workers=2)"]
    cell = to_run(*cells, "for batch in loader:\n    pass")
    assert cell.index("rows = Rows()") < cell.index("DataLoader(rows") < cell.index("for batch")
    assert "load()" not in cell


def test_a_launch_that_worked_is_not_repeated() -> None:
    forked = "with mp.get_context('fork').Pool() as early:\n    first = early.map(work, [1])"
    assert "early" not in to_run(WORK, forked, "model = 1", LAUNCH)


def test_a_script_is_written_and_run_again() -> None:
    script = "%%writefile job.py\nimport multiprocessing as mp\ndef f(): pass\nmp.Process(target=f).start()"
    cell = to_run(script, "!ls", "!python job.py")
    assert "__main__" in cell and "!python job.py" in cell and "!ls" not in cell


def test_a_script_that_python_starts_is_run_again() -> None:
    script = "%%writefile job.py\nimport multiprocessing as mp\ndef f(): pass\nmp.Process(target=f).start()"
    cell = to_run(script, "import os", "os.system('cd .;python job.py')", "os.system('ls')")
    assert "python job.py" in cell and "'ls'" not in cell


def test_a_launch_that_raised_nothing_is_repeated_with_its_new_port() -> None:
    port = "import os\nos.environ['MASTER_ADDR'] = 'localhost'\nos.environ['MASTER_PORT'] = '12355'"
    rank = "def rank(n):\n    torch.distributed.init_process_group('gloo', rank=n, world_size=2)"
    cell = to_run(port, rank, "torch.multiprocessing.start_processes(rank, nprocs=2, start_method='fork')")
    assert cell.index("MASTER_PORT") < cell.index("start_processes")


def test_a_value_that_the_launching_cell_only_prepares_is_not_made_again() -> None:
    assert "load()" not in to_run(WORK, "model = load()", f"model.eval()\n{LAUNCH}")


def test_a_container_that_the_launching_cell_fills_through_a_helper_is_made_again() -> None:
    fill = "def fill(items):\n    items.append(1)"
    assert "model = []" in to_run(WORK, fill, "model = []", f"fill(model)\n{LAUNCH}")


def test_a_cell_that_only_looks_at_a_new_value_is_left() -> None:
    cell = to_run(NET, WORK, "model = Net()", "display(model.head())", LAUNCH)
    assert "model = Net()" in cell and "display" not in cell


def test_everything_runs_again_if_the_search_runs_out_of_steps(monkeypatch: pytest.MonkeyPatch) -> None:
    def exhausted(notebook):
        raise OutOfStepsError

    monkeypatch.setattr("spawnfix.live.situation.steps_of", exhausted)
    assert "model = load()" in to_run(WORK, "model = load()", LAUNCH)


def test_a_cell_that_was_edited_or_not_yet_reached_runs_too() -> None:
    assert "model = 2" in to_run(WORK, "model = 2", LAUNCH, not_run=("model = 2",))
    assert "prepare()" in to_run(WORK, "model = 1", "prepare()", LAUNCH, not_run=("prepare()", LAUNCH))
    assert "skipped()" not in to_run(WORK, "model = 1", "skipped()", LAUNCH, not_run=("skipped()",))


@pytest.mark.parametrize(
    ("is_busy", "advice"),
    [
        (False, "run the notebook"),
        (True, "interrupt the kernel, which is busy, and run In [1], the new cell, In [2] and"),
    ],
)
def test_a_kernel_that_does_not_answer(is_busy: bool, advice: str) -> None:
    cells = tuple(Cell(text, origin=n) for n, text in enumerate((IMPORTS, WORK, "model = 1", LAUNCH)))
    settings = Settings(platform=Platform.MACOS)
    notebook = on_kernel(Document(Path("nb.ipynb"), cells, True), (1, 2, 3, None), settings, None)
    outcome = engine.fix(notebook.document, notebook.settings, DiskFiles())
    steps = next_steps(replace(notebook, is_busy=is_busy), outcome, DiskFiles())
    assert steps.advice.startswith(advice) and steps.advice.endswith("`" if is_busy else "notebook")


def test_the_advice_names_the_cells_and_never_the_magics_own() -> None:
    sources = (WORK, "%spawnfix --fix", "model = 1", LAUNCH)
    assert steps_after(*sources).advice == "run In [1], the new cell, In [2] and In [5]"
    fresh = steps_after(*sources, not_run=(IMPORTS, WORK, "model = 1", LAUNCH))
    assert fresh.advice == "run the notebook" and len(fresh.cells) == len(fresh.fixed.cells) - 1


@pytest.mark.parametrize(("change", "restarts"), [("%cd data", True), ("%cd /data", False)])
def test_a_relative_change_of_folder_cannot_be_repeated(change: str, restarts: bool) -> None:
    assert bool(steps_after(WORK, "model = 1", f"{change}\n{LAUNCH}").reason_to_restart) == restarts


def test_a_rewritten_module_that_the_kernel_has_imported_needs_a_restart() -> None:
    Path("tools.py").write_text(
        "import multiprocessing as mp\n\ndef show():\n    mp.Process(target=print, args=(1)).start()\n"
    )
    assert "the old tools.py" in steps_after("import tools", "tools.show()").advice


@pytest.mark.parametrize(
    "value", ["(n for n in range(3))", "folder.glob('*')", "zip([1], [2])", "rows()", "tqdm(rows())", "pairs()"]
)
def test_what_the_failed_launch_has_used_up_is_made_again(value: str) -> None:
    launch = LAUNCH.replace("[model]", "items")
    makers = "def rows():\n    yield 1\ndef pairs():\n    return enumerate('ab')"
    assert f"items = {value}" in to_run(makers, WORK, f"items = {value}", launch)


def test_a_list_is_not_made_again_for_the_iterator_that_filled_it() -> None:
    assert "items =" not in to_run(WORK, "items = list(zip([1], [2]))", LAUNCH.replace("[model]", "items"))


def test_a_pool_from_an_earlier_cell_is_made_again() -> None:
    assert "pool = mp.Pool()" in to_run(WORK, "pool = mp.Pool()", "pool.map(work, [1])")


def test_a_parser_is_not_given_its_arguments_twice() -> None:
    cells = ("import argparse", "p = argparse.ArgumentParser()", "p.add_argument('--n')\nargs = p.parse_args()")
    assert "ArgumentParser()" in to_run(*cells)


def test_an_edited_cell_that_changes_a_value_in_place_runs() -> None:
    assert "model['n'] = 4" in to_run(WORK, "model = {}", "model['n'] = 4", LAUNCH, not_run=("model['n'] = 4",))


def test_set_up_that_runs_again_is_followed_by_the_cells_that_overrode_it() -> None:
    cells = (f"import os\nos.environ['A'] = 'a'\n{WORK}", "os.environ['A'] = 'b'", "model = 1", LAUNCH)
    assert "= 'b'" in to_run(*cells)


TRAINING = "while True:\n    model.step += 1"


def test_what_would_be_lost_is_named() -> None:
    steps = steps_after(NET, WORK, "model = Net()", TRAINING, LAUNCH, failed=(TRAINING,))
    assert "sets `model` again" in steps.warning


@pytest.mark.parametrize(
    ("cells", "moves"),
    [
        ((NET, WORK, "model = Net()", LAUNCH), True),
        ((NET, WORK, "model = Net()", TRAINING, LAUNCH), False),
        ((NET, WORK, "model = Net()", "fit(model)", LAUNCH), False),
        ((f"model = load()\n{WORK}", LAUNCH), False),
        (("import os\nmodel = load()", WORK, LAUNCH), True),
    ],
)
def test_code_stays_in_place_where_a_move_would_repeat_work(cells: tuple[str, ...], moves: bool) -> None:
    steps = steps_after(*cells, failed=(TRAINING,), is_gentle=True)
    assert any(cell.source.startswith("%%writefile") for cell in steps.fixed.cells) == moves
    assert (steps.repeats, steps.warning) == (0, None)
