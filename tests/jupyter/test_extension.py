"""The open notebook is fixed in place, in JupyterLab and Notebook 7."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.harness.command import ROOT

pytestmark = pytest.mark.executed

IMPORTS = "import multiprocessing as mp\nfrom concurrent.futures import ProcessPoolExecutor"
CONSTANT = "RATE = 10"
HELPER = "def scaled(n):\n    return n * RATE"
WORK = "def work(n):\n    return scaled(n) + 1"
LAUNCH = """\
with ProcessPoolExecutor(1, mp_context=mp.get_context("spawn")) as pool:
    print(list(pool.map(work, [1, 2])))"""
BROKEN = (IMPORTS, CONSTANT, HELPER, WORK, LAUNCH)
CALL = "%load_ext spawnfix\n%spawnfix --fix"


def failed(notebook):
    notebook.run_all()
    expect(notebook.output("pool.map")).to_contain_text("BrokenProcessPool")
    return notebook


@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_three_actions_lead_from_the_failed_cell_to_a_saved_notebook_that_runs(open_notebook, folder, app, renew):
    # Only the screenshot needs a real training run, which is slow.
    if renew:
        shutil.copy(ROOT / "examples/ddp.ipynb", folder)
        notebook, launch, result = open_notebook(name="ddp.ipynb", app=app), "mp.spawn", "slope 3.00"
    else:
        notebook, launch, result = open_notebook(*BROKEN, app=app), "pool.map", "[11, 21]"
    notebook.run_all()
    expect(notebook.output(launch)).to_contain_text("Can't get attribute")

    dialog = notebook.open_dialog()
    expect(dialog).to_contain_text("worker-in-main")
    expect(dialog).to_contain_text("+%%writefile")
    if renew and app == "lab":
        notebook.command("application:toggle-left-area")
        expect(notebook.toast).to_have_count(0)
        notebook.page.screenshot(path=ROOT / "docs/jupyterlab.png")
    notebook.apply()
    notebook.save()

    assert notebook.saved == notebook.sources and any("%%writefile" in source for source in notebook.saved)
    notebook.restart_and_run_all()
    notebook.expect_no_error()
    expect(notebook.output(launch)).to_contain_text(result)
    expect(notebook.open_dialog()).to_contain_text("No problems found in this notebook: 1 launch is sound.")


def test_naming_the_open_notebook_keeps_the_fix_and_the_unsaved_edits(open_notebook):
    notebook = failed(open_notebook(*BROKEN))
    on_disk = notebook.path.read_bytes()
    notebook.replace("+ 1", "+ 7")
    notebook.add("%load_ext spawnfix\n%spawnfix work.ipynb --fix")
    notebook.run("%spawnfix")
    notebook.apply()
    assert notebook.path.read_bytes() == on_disk
    notebook.save()
    notebook.restart_and_run_all()
    expect(notebook.output("pool.map")).to_have_text("[17, 27]")
    expect(notebook.output("%spawnfix")).to_contain_text("No problems found in this notebook")
    assert notebook.saved == notebook.sources


def test_later_edits_take_effect_and_a_restart_does_no_harm(open_notebook):
    notebook = failed(open_notebook(*BROKEN))
    notebook.add(CALL)
    notebook.run("%spawnfix")
    notebook.apply("Apply and run")
    expect(notebook.output("pool.map")).to_have_text("[11, 21]")
    cells = len(notebook.sources)

    notebook.replace("+ 1", "+ 2")
    notebook.run_all()
    expect(notebook.output("pool.map")).to_have_text("[12, 22]")
    expect(notebook.output("%spawnfix")).to_contain_text("Save the notebook")
    for old, new, results in [("RATE = 10", "RATE = 100", "[102, 202]"), ("n * RATE", "-n * RATE", "[-98, -198]")]:
        notebook.replace(old, new)
        notebook.run(new)
        notebook.run("pool.map")
        expect(notebook.output("pool.map")).to_have_text(results)

    notebook.save()
    notebook.restart_and_run_all()
    notebook.expect_no_error()
    expect(notebook.output("pool.map")).to_have_text("[-98, -198]")
    expect(notebook.output("%spawnfix")).not_to_contain_text("Save the notebook")
    assert len(notebook.sources) == cells and not notebook.dialog.count()


def test_a_deleted_cell_is_no_part_of_the_fix(open_notebook):
    notebook = failed(open_notebook("import sys  # scratch", *BROKEN))
    notebook.delete("scratch")
    notebook.add(CALL)
    notebook.run("%spawnfix")
    notebook.apply()
    notebook.restart_and_run_all()
    notebook.expect_no_error()
    expect(notebook.output("pool.map")).to_have_text("[11, 21]")


def test_only_the_cells_that_are_named_have_to_run(open_notebook, folder):
    slow = "print('x', end='', file=open('loads', 'a'), flush=True)"
    imports = IMPORTS + "\nimport shlex, sys\nstr = any = None"
    stream = "words = shlex.shlex('1 2')  # only the kernel knows that a loop uses it up"
    notebook = failed(
        open_notebook(imports, slow, stream, "def work(n):\n    return -int(n)", LAUNCH.replace("[1, 2]", "words"))
    )
    expect(notebook.open_dialog()).to_contain_text("the fix, run In [3], the new cell, In [4] and In [5].")
    notebook.apply()
    expect(notebook.page.locator(".spawnfix-to-run")).to_have_count(4)
    notebook.toast.get_by_role("button", name="Run them").click()
    expect(notebook.output("pool.map")).to_have_text("[-1, -2]")
    assert (folder / "loads").read_text() == "x" and not notebook.page.locator(".spawnfix-to-run").count()


@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_cancel_and_undo_leave_the_notebook_as_it_was(open_notebook, app):
    notebook = open_notebook(IMPORTS, CONSTANT, "## Code", HELPER + "\n'<img src=x>'", WORK, LAUNCH, app=app)
    before = notebook.sources
    expect(notebook.open_dialog()).to_contain_text("'<img src=x>'")
    notebook.choose("Cancel")
    assert notebook.sources == before
    notebook.open_dialog()
    notebook.apply()
    assert notebook.sources != before
    notebook.replace("RATE = 10", "RATE = 11")
    notebook.toast.get_by_role("button", name="Undo").click()
    expect(notebook.toast).to_contain_text("The fix is undone")
    assert notebook.sources == [source.replace("RATE = 10", "RATE = 11") for source in before]


def test_the_notebooks_own_undo_takes_the_whole_fix_back_and_ours_spares_later_edits(open_notebook):
    notebook = open_notebook(*BROKEN)
    notebook.open_dialog()
    notebook.apply()
    notebook.command("notebook:undo-cell-action")
    assert notebook.sources == list(BROKEN)
    notebook.open_dialog()
    notebook.apply()
    notebook.replace("+ 1", "+ 5")
    edited = notebook.sources
    notebook.command("spawnfix:undo")
    expect(notebook.dialog).to_contain_text("nothing was changed")
    assert notebook.sources == edited


def test_the_hints_button_and_a_fix_with_files(open_notebook, folder):
    (folder / "pyproject.toml").write_text('[tool.spawnfix]\nstrategy = "by-value"\n')
    old = b"from multiprocessing import Process\r\n\r\ndef show():\r\n    Process(target=print, args=(1)).start()\r\n"
    (folder / "tools.py").write_bytes(old)
    notebook = failed(open_notebook("%load_ext spawnfix\nimport tools", *BROKEN, "tools.show()"))
    notebook.output("pool.map").get_by_role("button", name="Fix processes").click()
    expect(notebook.dialog).to_contain_text("restart the kernel and run the notebook again")
    notebook.apply()
    assert (folder / "tools.py").read_bytes() == old.replace(b"(1)", b"(1,)")
    notebook.restart_and_run_all()
    expect(notebook.output("pool.map")).to_have_text("[11, 21]")
    notebook.expect_no_error()
    notebook.command("spawnfix:undo")
    assert (folder / "tools.py").read_bytes() == old and (folder / "spawnfix_support.py").exists()


def test_a_file_that_changes_during_the_review_stops_the_whole_fix(open_notebook, folder):
    (folder / "pyproject.toml").write_text('[tool.spawnfix]\nstrategy = "by-value"\n')
    notebook = open_notebook(*BROKEN)
    notebook.open_dialog()
    (folder / "spawnfix_support.py").write_text("mine = 1")
    notebook.choose("Apply")
    expect(notebook.dialog).to_contain_text("has been edited since, so nothing was changed")
    assert notebook.sources == list(BROKEN) and (folder / "spawnfix_support.py").read_text() == "mine = 1"
    notebook.page.keyboard.press("Escape")
    (folder / "pyproject.toml").write_text('[tool.spawnfix]\nstrategy = "<b>"\n')
    expect(notebook.dialog).to_have_count(0)
    expect(notebook.open_dialog()).to_contain_text("pyproject.toml")


def test_it_works_while_the_kernel_hangs(open_notebook):
    hangs = 'with mp.get_context("spawn").Pool(1) as pool:\n    print(pool.map(abs, [1]), pool.map(work, [1]))'
    notebook = open_notebook(IMPORTS, CONSTANT, "def work(n):\n    return n * RATE", hangs)
    notebook.page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(notebook.output("pool.map")).to_contain_text("Can't get attribute")
    notebook.replace("RATE = 10", "RATE = 20")
    expect(notebook.open_dialog()).to_contain_text("interrupt the kernel, which is busy")
    notebook.apply()
    notebook.toast.get_by_role("button", name="Interrupt and run them").click()
    expect(notebook.output("pool.map")).to_contain_text("[1] [20]")


def test_a_missing_cloudpickle_comes_before_any_run(open_notebook, folder):
    (folder / "pyproject.toml").write_text('[tool.spawnfix]\nstrategy = "by-value"\n')
    notebook = open_notebook("__import__('sys').modules['cloudpickle'] = None", *BROKEN)
    notebook.run(0)
    expect(notebook.open_dialog().get_by_role("button")).to_have_text(["Copy", "Cancel", "Apply"])
    notebook.apply()
    expect(notebook.toast).to_contain_text("run %pip install cloudpickle, and run the cells")


def test_without_the_extension_the_lines_are_copied_and_the_file_is_spared(open_notebook):
    notebook = failed(open_notebook(*BROKEN, has_extension=False))
    on_disk = notebook.path.read_bytes()
    notebook.replace("+ 1", "+ 7")
    notebook.add("%load_ext spawnfix\n%spawnfix work.ipynb --fix")
    notebook.run("%spawnfix")
    output = notebook.output("%spawnfix")
    expect(output).to_contain_text("Add these 2 lines at the top of In [5]. Then run In [5], and save the notebook.")
    assert notebook.path.read_bytes() == on_disk
    output.get_by_role("button", name="Copy").click()
    expect(output.get_by_role("button")).to_have_text("Copied")
    notebook.cell("pool.map").locator(".cm-content").click()
    notebook.page.keyboard.press("ControlOrMeta+Home")
    notebook.page.keyboard.press("ControlOrMeta+v")
    notebook.run_all()
    expect(notebook.output("pool.map")).to_have_text("[17, 27]")
    expect(output).to_contain_text("as it is saved, still has 1 problem")
    notebook.save()
    notebook.restart_and_run_all()
    expect(output).to_have_text("No problems found in the 5 cells run so far: 1 launch is sound.")


def test_cells_with_carriage_returns(open_notebook):
    notebook = open_notebook(*(source.replace("\n", "\r\n") for source in BROKEN))
    notebook.open_dialog()
    notebook.apply("Apply and run")
    expect(notebook.output("pool.map")).to_have_text("[11, 21]")
    expect(notebook.cell("pool.map").locator(".cm-content")).to_contain_text("initargs=(RATE,)")


def test_a_moved_notebook_gets_the_helper_as_a_cell(open_notebook, folder, server):
    notebook = failed(open_notebook(*BROKEN))
    (folder / "moved").mkdir()
    (folder / "moved/pyproject.toml").write_text('[tool.spawnfix]\nstrategy = "by-value"\n')
    notebook.move(server, folder / "moved/work.ipynb")
    notebook.open_dialog()
    notebook.apply("Apply and run")
    expect(notebook.output("pool.map(work")).to_have_text("[11, 21]")
    assert not (folder / "moved/spawnfix_support.py").exists()


def test_a_renamed_notebook_in_another_tab_is_not_written(open_notebook, folder, server):
    other = open_notebook(*BROKEN, name="old.ipynb")
    other.move(server, folder / "new.ipynb")
    on_disk = other.path.read_bytes()
    notebook = open_notebook("%load_ext spawnfix\n%spawnfix new.ipynb --fix", app="notebook")
    notebook.run(0)
    expect(notebook.output(0)).to_contain_text("new.ipynb was not changed, because it is open, or has a running kernel")
    assert other.path.read_bytes() == on_disk
