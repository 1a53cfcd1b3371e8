"""What the next cell holds besides the fix itself. Nothing is run here."""

import builtins
import sys
from pathlib import Path

import pytest

from spawnfix import engine
from spawnfix.disk.files import DiskFiles
from spawnfix.documents.model import Cell, Document
from spawnfix.magic.handover import hand_over
from spawnfix.magic.history import KernelCell
from spawnfix.magic.kernel import KernelNotebook
from spawnfix.magic.outdated import loaded_names, outdated_modules
from spawnfix.magic.outline import outline
from spawnfix.project.entry import OutOfStepsError
from spawnfix.settings import Platform, Settings
from tests.model.sample import FOLDER, program_of

IMPORTS = "import multiprocessing as mp\nimport torch\nfrom torch.utils.data import DataLoader"
NET = "class Net:\n    pass"
WORK = "def work(item):\n    return item"
LAUNCH = "with mp.Pool() as pool:\n    out = pool.map(work, [model])"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def next_cell(*sources: str, lacking: str = "") -> str:
    cells = tuple(KernelCell(f"In [{n}]", source) for n, source in enumerate((IMPORTS, *sources), 1))
    document = Document(Path("nb.ipynb"), tuple(Cell(c.source, origin=n) for n, c in enumerate(cells)), True)
    now = KernelNotebook(document, cells, Settings(platform=Platform.MACOS, python_version=(3, 11)))
    outcome = engine.fix(document, now.settings, DiskFiles())
    assert outcome.changes and not outcome.remaining.findings
    variables = {name for cell in cells for name in outline(cell.source).binds} - {lacking}
    return hand_over(now, outcome, DiskFiles(), variables | vars(builtins).keys()).next_cell


def test_an_instance_of_a_moved_class_is_made_and_trained_again() -> None:
    cell = next_cell("data = load()", NET, WORK, "model = Net()", "fit(model, data)", "print(model)", LAUNCH)
    assert "model = Net()" in cell and "fit(model, data)" in cell
    assert "load()" not in cell and "print(model)" not in cell


def test_an_instance_that_no_launch_needs_is_left() -> None:
    assert "baseline" not in next_cell(NET, WORK, "baseline = Net()", "model = Net()", LAUNCH)


def test_a_result_of_a_moved_function_is_not_computed_again() -> None:
    assert "model = work" not in next_cell("def work(n):\n    return n + 1", "model = work(1)", LAUNCH)


def test_a_container_is_filled_again_from_empty() -> None:
    cell = next_cell(NET, WORK, "model = []", "model.append(1)", "model.append(Net())", LAUNCH)
    assert cell.index("model = []") < cell.index("model.append(1)") < cell.index("model.append(Net())")


def test_a_value_that_a_later_cell_replaced_is_restored() -> None:
    assert "model = 1" in next_cell(WORK, "model = 1", LAUNCH, "model = 2")


def test_a_name_that_the_kernel_lacks_is_made() -> None:
    assert "model = load()" in next_cell(WORK, "model = load()", LAUNCH, lacking="model")


def test_a_process_is_made_again_before_it_is_started_again() -> None:
    cell = next_cell(WORK, "p = mp.Process(target=work, args=(1,))", "p.start()", "p.join()")
    assert cell.index("mp.Process") < cell.index("p.start()") < cell.index("p.join()")


def test_a_loader_over_a_moved_dataset_is_made_and_read_again() -> None:
    dataset = "class Rows(torch.utils.data.Dataset):\n    def __getitem__(self, n):\n        return raw[n]"
    cells = ["raw = load()", dataset, "rows = Rows()", "loader = DataLoader(rows, num_workers=2)"]
    cell = next_cell(*cells, "for batch in loader:\n    pass")
    assert cell.index("rows = Rows()") < cell.index("DataLoader(rows") < cell.index("for batch")
    assert "load()" not in cell


def test_a_launch_that_worked_is_not_repeated() -> None:
    forked = "with mp.get_context('fork').Pool() as early:\n    first = early.map(work, [1])"
    assert "early" not in next_cell(WORK, forked, "model = 1", LAUNCH)


def test_a_script_is_written_and_run_again() -> None:
    script = "%%writefile job.py\nimport multiprocessing as mp\ndef f(): pass\nmp.Process(target=f).start()"
    cell = next_cell(script, "!ls", "!python job.py")
    assert "__main__" in cell and "!python job.py" in cell and "!ls" not in cell


def test_a_script_that_python_starts_is_run_again() -> None:
    script = "%%writefile job.py\nimport multiprocessing as mp\ndef f(): pass\nmp.Process(target=f).start()"
    cell = next_cell(script, "import os", "os.system('cd .;python job.py')", "os.system('ls')")
    assert "python job.py" in cell and "'ls'" not in cell


def test_a_launch_that_raised_nothing_is_repeated_with_its_new_port() -> None:
    port = "import os\nos.environ['MASTER_ADDR'] = 'localhost'\nos.environ['MASTER_PORT'] = '12355'"
    rank = "def rank(n):\n    torch.distributed.init_process_group('gloo', rank=n, world_size=2)"
    cell = next_cell(port, rank, "torch.multiprocessing.start_processes(rank, nprocs=2, start_method='fork')")
    assert cell.index("MASTER_PORT") < cell.index("start_processes")


def test_a_value_that_the_launching_cell_only_prepares_is_not_made_again() -> None:
    assert "load()" not in next_cell(WORK, "model = load()", f"model.eval()\n{LAUNCH}")


def test_a_container_that_the_launching_cell_fills_through_a_helper_is_made_again() -> None:
    fill = "def fill(items):\n    items.append(1)"
    assert "model = []" in next_cell(WORK, fill, "model = []", f"fill(model)\n{LAUNCH}")


def test_a_cell_that_only_looks_at_a_new_value_is_left() -> None:
    cell = next_cell(NET, WORK, "model = Net()", "display(model.head())", LAUNCH)
    assert "model = Net()" in cell and "display" not in cell


def test_everything_runs_again_if_the_search_runs_out_of_steps(monkeypatch: pytest.MonkeyPatch) -> None:
    def exhausted(notebook):
        raise OutOfStepsError

    monkeypatch.setattr("spawnfix.magic.situation.steps_of", exhausted)
    assert "model = load()" in next_cell(WORK, "model = load()", LAUNCH)


def test_a_rewritten_module_is_forgotten_with_those_that_lead_to_it(monkeypatch: pytest.MonkeyPatch) -> None:
    modules = {"lab/__init__": "", "lab/jobs": "from .tools import *", "lab/tools": "", "lab/plots": ""}
    project = program_of(["from lab.jobs import *\nimport lab.plots"], **modules).project
    for name in ("lab", "lab.jobs", "lab.tools", "lab.plots", "tools"):
        monkeypatch.setitem(sys.modules, name, None)
    outdated = outdated_modules(project, [FOLDER / "lab/tools.py"])
    assert loaded_names(project, outdated) == ["lab.tools", "lab.jobs"]
