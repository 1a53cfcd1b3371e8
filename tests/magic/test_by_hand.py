"""Where the notebook cannot be changed in place, a user who follows the output gets one that works."""

import socket

import pytest

from tests.magic.user import OpenCell, User

pytestmark = pytest.mark.executed

LOAD = "%load_ext spawnfix"
IMPORTS = "import multiprocessing as mp\nfrom concurrent.futures import ProcessPoolExecutor"
LAUNCH = """\
with ProcessPoolExecutor(1, mp_context=mp.get_context("spawn")) as pool:
    print(list(pool.map(work, [1, 2])))"""
PARTS = (IMPORTS, "RATE = 10", "def scaled(n):\n    return n * RATE", "def work(n):\n    return scaled(n) + 1")
SETUP = """\
def setup(rank):
    os.environ["MASTER_ADDR"] = "127.0.0.1"
    os.environ["MASTER_PORT"] = "{port}"
    dist.init_process_group("gloo", rank=rank, world_size=2)
"""
TRAIN = """\
def train(rank):
    setup(rank)
    total = torch.tensor(rank + 1)
    dist.all_reduce(total)
    Path(f"total{rank}").write_text(str(int(total)))
    dist.destroy_process_group()"""
TORCH = "import os\nfrom pathlib import Path\n\nimport torch\nimport torch.distributed as dist\n"


def cure(user, flags=""):
    """Returns what the cells show once they are fixed."""
    reply = user.kernel.run(LOAD, f"%spawnfix --fix {flags}")
    assert not reply.next_cells
    shown = user.follow(reply)
    assert "No problems found" in user.kernel.run("%spawnfix").text
    return shown


@pytest.mark.parametrize("sends_ids", [True, False])
def test_two_lines_are_added_and_later_edits_take_effect(kernel, tmp_path, sends_ids):
    user = User(kernel, sends_ids=sends_ids)
    assert not user.add(*PARTS, LAUNCH).ok
    reply = user.add(f"{LOAD}\n%spawnfix --fix")
    assert reply.text.startswith("Add these 2 lines at the top of In [5]. Then run In [5], and save the notebook.\n")
    assert user.follow(reply) == "[11, 21]\n"
    assert [cell.source for cell in user.cells[:4]] == list(PARTS) and len(user.cells) == 6
    assert [path.name for path in tmp_path.glob("*.py")] == ["spawnfix_support.py"]

    launch = user.cell("pool.map")
    assert user.run(user.edit("RATE = 10", "RATE = 100"), launch).strip() == "[101, 201]"
    assert user.run(user.edit("n * RATE", "-n * RATE"), launch).strip() == "[-99, -199]"
    user.edit("+ 1", "+ 2")
    shown = user.run(*user.cells)
    assert "[-98, -198]" in shown and "[-99" not in shown and "No problems found" in shown
    assert "[-98, -198]" in user.restart_and_run_all()


@pytest.mark.parametrize("is_told", [True, False])
def test_it_says_so_until_the_saved_notebook_is_fixed(kernel, tmp_path, is_told):
    user = User(kernel, tmp_path / "work.ipynb" if is_told else None)
    user.add(LOAD, *PARTS, LAUNCH)
    if is_told:
        user.save()
    ((_, lines),) = kernel.run("%spawnfix --fix").instructions
    user.add(lines)
    assert user.run(user.cell("pool.map")) == "[11, 21]\n"
    text = kernel.run("%spawnfix").text
    if not is_told:
        assert text.startswith("Check that the fix stands") and "fail again after a restart" in text
        return
    assert text.startswith("Save the notebook") and "still has 1 problem, and would fail after a restart" in text
    user.save()
    assert f"In [{user.cell('pool.map').count}], line 2: worker-in-main" in kernel.run("%spawnfix").text
    user.follow(kernel.run("%spawnfix --fix"))
    user.save()
    assert kernel.run("%spawnfix").text.startswith("No problems found")
    assert "[11, 21]" in user.restart_and_run_all()


def test_the_saved_notebook_shows_deleted_cells_and_those_that_have_not_run(kernel, tmp_path):
    user = User(kernel, tmp_path / "work.ipynb")
    user.add(LOAD, *PARTS, f"{LAUNCH}  # scratch")
    user.cells[-1] = OpenCell(LAUNCH)
    user.save()
    user.run(user.edit("+ 1", "+ 3"))
    reply = kernel.run("%spawnfix --fix")
    assert (
        reply.text.count("worker-in-main") == 1
        and "at the top of the cell that has with ProcessPoolExecutor(" in reply.text
    )
    assert user.follow(reply).strip() == "[13, 23]"


@pytest.mark.parametrize(("method", "in_a_file"), [("fork", False), ("fork", True), ("spawn", False)])
def test_a_busy_port_after_a_scratch_cell_with_imports(kernel, tmp_path, method, in_a_file):
    user = User(kernel)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        setup = SETUP.format(port=busy.getsockname()[1])
        if in_a_file:
            (tmp_path / "helpers.py").write_text(f"{TORCH}\n\n{setup}")
        kernel.run("import socket\nimport sys")
        user.add(f"{TORCH}import torch.multiprocessing as mp", "from helpers import setup" if in_a_file else setup)
        assert not user.add(TRAIN, f'mp.start_processes(train, nprocs=2, start_method="{method}")').ok
        user.follow(kernel.run(LOAD, "%spawnfix --fix"))
        assert [(tmp_path / f"total{rank}").read_text() for rank in (0, 1)] == ["3", "3"]
        if method == "fork" and not in_a_file:
            user.restart_and_run_all()


def test_a_move_that_is_asked_for(kernel):
    user = User(kernel)
    kernel.run("import sys  # scratch")
    scale = "class Scale:\n    def __init__(self, by):\n        self.by = by"
    work = "def work(n):\n    return n * scale.by"
    user.add(IMPORTS, "print('loading')", scale, "scale = Scale(2)", "scale.by += 1", work, LAUNCH)
    shown = user.follow(kernel.run(LOAD, "%spawnfix --fix --strategy module"))
    assert "[3, 6]" in shown and "loading" not in shown
    assert "[3, 6]" in user.restart_and_run_all()


def test_a_change_of_folder_puts_the_helper_in_a_cell(kernel, tmp_path):
    (tmp_path / "out").mkdir()
    user = User(kernel)
    user.add(*PARTS, "%cd out", LAUNCH)
    reply = kernel.run(LOAD, "%spawnfix --fix")
    assert "restart the kernel" in reply.text and not list(tmp_path.rglob("*.py"))
    assert "[11, 21]" in user.follow(reply)


def test_on_kaggle_the_helper_is_a_cell(kernel, tmp_path):
    user = User(kernel)
    kernel.silently("import os; os.environ['KAGGLE_KERNEL_RUN_TYPE'] = 'Interactive'")
    user.add(*PARTS, LAUNCH)
    assert "[11, 21]" in cure(user)
    (tmp_path / "spawnfix_support.py").unlink()
    assert "[11, 21]" in user.restart_and_run_all()


def test_a_second_launch_is_fixed_after_the_first(kernel):
    user = User(kernel)
    user.add(*PARTS, f"%%time\nx = 1\n{LAUNCH}")
    assert "[11, 21]" in cure(user)
    user.add("def twice(n):\n    return 2 * work(n)", LAUNCH.replace("work", "twice"))
    assert cure(user) == "[22, 42]\n"


def test_the_start_method_that_a_library_chose(kernel, tmp_path):
    (tmp_path / "library.txt").write_text("import multiprocessing\nmultiprocessing.set_start_method('spawn')")
    user = User(kernel)
    user.add("exec(open('library.txt').read(), {})", *PARTS, LAUNCH.replace(', mp_context=mp.get_context("spawn")', ""))
    assert "[11, 21]" in cure(user)


def test_a_missing_cloudpickle_gets_a_line_to_paste(kernel):
    user = User(kernel)
    user.add(*PARTS, LAUNCH)
    kernel.silently("import sys; sys.modules['cloudpickle'] = None")
    first, second = kernel.run(LOAD, "%spawnfix --fix").instructions
    assert first[1] == "%pip install cloudpickle" and "inherit(" in second[1]


def test_loading_in_the_cell_of_the_imports_gives_no_warning(kernel):
    user = User(kernel)
    user.add(f"{IMPORTS}\n{LOAD}\nrows = []\nrows.append(mp)", *PARTS[1:], LAUNCH)
    text = kernel.run("%spawnfix --fix").text
    assert "In [1]" not in text and "times" not in text and "Warning" not in text
    assert "the 5 cells run so far" in kernel.run("%spawnfix --ignore worker-in-main").text


def test_an_edit_that_was_saved_before_the_loading_is_not_lost(kernel, tmp_path):
    user = User(kernel, tmp_path / "work.ipynb")
    user.add(*PARTS, LAUNCH)
    user.edit("+ 1", "+ 777")
    user.save()
    reply = kernel.run(LOAD, "%spawnfix --fix --strategy module")
    assert reply.text.startswith("Save the notebook, and run this line again.") and not reply.instructions
    user.save()
    assert "[787, 797]" in user.follow(kernel.run("%spawnfix --fix --strategy module"))


def test_a_saved_cell_is_known_by_its_id(kernel, tmp_path):
    user = User(kernel, tmp_path / "work.ipynb")
    user.cells = [OpenCell(source, id=f"cell-{number}") for number, source in enumerate((*PARTS, LAUNCH), 1)]
    user.save()
    kernel.run(LOAD)
    user.cells[-1].source = "print(work(1))"
    user.run(*user.cells)
    assert "the 5 cells run so far: no launch was seen" in kernel.run("%spawnfix").text


def test_a_start_method_that_is_now_commented_out_still_holds(kernel):
    user = User(kernel)
    user.add(LOAD, *PARTS, "mp.set_start_method('spawn')")
    user.run(user.edit("mp.set_start", "# mp.set_start"))
    assert "looks like worker-in-main" in user.add(LAUNCH.replace(', mp_context=mp.get_context("spawn")', "")).text


def test_a_save_while_a_cell_runs_is_newer_than_that_run(kernel, tmp_path):
    user = User(kernel, tmp_path / "work.ipynb")
    user.add(LOAD, *PARTS, LAUNCH)
    user.edit("[1, 2]", "[3]")
    user.save()
    (tmp_path / "work.ipynb").rename(tmp_path / "newer")
    user.edit("[3]", "[1, 2]")
    user.save()
    kernel.attempt(f"import os; os.replace('newer', 'work.ipynb')\n{LAUNCH}", user.cells[-1].id)
    assert "work, [3]" in kernel.run("%spawnfix").text


def test_another_notebook_under_the_old_name_is_not_taken_for_this_one(kernel, tmp_path):
    user = User(kernel, tmp_path / "Untitled.ipynb")
    user.add(LOAD, *PARTS, LAUNCH)
    user.cells = [OpenCell("print('something else')")]
    user.save()
    assert "worker-in-main" in kernel.run("%spawnfix").text
