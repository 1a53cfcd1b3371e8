"""What the magic shows, in a real kernel."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.magic.live import Kernel

pytestmark = pytest.mark.executed

LOAD = "%load_ext spawnfix"
BROKEN = """\
import multiprocessing as mp
def work(n):
    return "</pre><script>alert(1)</script> \x1b[2J \u202e"
def launch():
    mp.get_context("spawn").Process(target=work, args=(1,)).start()
if __name__ == "never":
    launch()"""
KNOWN = "raise RuntimeError('context has already been set')"


def test_findings_and_the_diff_are_coloured_and_escaped(kernel: Kernel) -> None:
    kernel.run(LOAD, BROKEN)
    for line in ("%spawnfix --strategy module", "%spawnfix --strategy module --fix"):
        reply = kernel.run(line)
        ((_, plain),) = reply.outputs
        assert "In [2], line 5: worker-in-main" in reply.text
        assert "&lt;script&gt;" in reply.html and "<script>" not in reply.html
        assert not any(mark in shown for mark in ("\x1b[2J", "\u202e") for shown in (plain, reply.html))
        assert ("\x1b[32m+%%writefile" in plain and "background:" in reply.html) == ("--fix" not in line)
        assert "`" not in plain and "`" not in reply.html and "work</code>" in reply.html
    assert any(BROKEN.split("\n")[2] in code for _, code in reply.instructions), "the copy must be exact"
    for comment in ("  # not now", " #don't"):
        assert "No problems found" in kernel.run(f"%spawnfix --ignore worker-in-main{comment}").text


def test_explain(kernel: Kernel) -> None:
    kernel.run(LOAD)
    assert "fixed-port  " in kernel.run("%spawnfix --explain").text
    page = kernel.run("%spawnfix --explain worker-in-main  # why?").text
    assert page.startswith("# worker-in-main") and "`" not in page and ".md" not in page
    for error in ("Can't get attribute 'f'", "\"Can't get attribute 'f'\""):
        assert "This error points to worker-in-main" in kernel.run(f"%spawnfix --explain {error}").text
    assert "unpicklable-worker" in kernel.run("%spawnfix --explain worker #3: Can't pickle local object 'f'").text
    kernel.fail(KNOWN)
    assert kernel.run("%spawnfix --explain").text.startswith("# start-method-twice")


def test_there_is_a_next_step_when_no_cell_has_run(kernel: Kernel) -> None:
    assert kernel.run(f"{LOAD}\n%spawnfix --fix").text.startswith("No cell has run yet. Run the notebook's cells")


def test_files(kernel: Kernel, tmp_path: Path) -> None:
    script = tmp_path / "my <b>job.py"
    script.write_text(old := "import multiprocessing as mp\n\nmp.get_context('spawn').Process(target=print).start()\n")
    reply = kernel.run(LOAD, '%spawnfix "my <b>job.py"')
    assert "missing-main-guard" in reply.text and "+if __name__" in reply.text and "my &lt;b&gt;job" in reply.html
    assert script.read_text() == old
    (tmp_path / "pool.py").write_text("import multiprocessing as mp\n\nmp.Process(target=print).start()\n")
    for flags, is_found in [("linux --python-version 3.13", False), ("linux --python-version 3.14", True)]:
        assert ("missing-main-guard" in kernel.run(f"%spawnfix --diff pool.py --platform {flags}").text) == is_found
    assert "need a PATH" in kernel.fail("%spawnfix --platform windows").text
    assert "Fixed 1 problem" in kernel.run('%spawnfix --fix "my <b>job.py"').text
    assert "if __name__" in script.read_text()
    assert kernel.run("%spawnfix gone.ipynb").text == "error: gone.ipynb: no such file or folder"


def test_launches_are_counted_and_listed(kernel: Kernel, tmp_path: Path) -> None:
    assert kernel.run(LOAD, "x = 1", "%spawnfix").text.endswith("1 cell run so far: no launch was seen.")
    kernel.run("import multiprocessing as mp", "mp.get_context('fork').Process(target=print, args=('<i>',)).start()")
    assert kernel.run("%spawnfix").text == "No problems found in the 3 cells run so far: 1 launch is sound."
    count = kernel.run(BROKEN).count
    assert "1 launch is sound, 1 is faulty." in kernel.run("%spawnfix").text
    reply = kernel.run("%spawnfix --launches")
    assert f"In [{count}], line 5: " in reply.text and "Faulty: worker-in-main." in reply.text
    assert "&lt;i&gt;" in reply.html and "<i>" not in reply.html
    assert "In the fixed code, 2 launches are sound." in kernel.run("%spawnfix --fix").text
    (tmp_path / "a.py").write_text("import multiprocessing as mp\n\nmp.get_context('spawn').Pool(2).map(abs, [1])\n")
    assert "Faulty: missing-main-guard." in kernel.run("%spawnfix a.py --launches").text
    assert "In the fixed code, 1 launch is sound." in kernel.run("%spawnfix a.py --launches --fix").text


def test_a_crashed_rule_is_shown_and_nothing_is_called_clean(kernel: Kernel) -> None:
    crash = "object.__setattr__(RULES['launch-arguments'], 'check', lambda program: 1 / 0)"
    kernel.run("import os", "del os.environ['SPAWNFIX_TRACEBACK']")
    kernel.run("from spawnfix.codemods.registry import RULES", crash, LOAD, BROKEN)
    text = kernel.run("%spawnfix").text
    assert text.count("internal error") == 1 and "worker-in-main" in text
    assert "No problems" not in kernel.run("%spawnfix --ignore worker-in-main").text


def test_wrong_usage_gets_one_line(kernel: Kernel) -> None:
    kernel.run(LOAD)
    for line, advice in [
        ("--fox", "--help"),
        ("--select fixed-prot", "'fixed-port'?"),
        ("'open", "closing quot"),
        ("--strategy", "requires an argument"),
        ("--fix --diff", "cannot be used together"),
        ("--launches --fix", "needs a PATH"),
        ("--fix --explain", "no other flag"),
        ("--explain fixed-prot", "'fixed-port'?"),
    ]:
        text = kernel.fail(f"%spawnfix {line}").text.strip()
        assert text.startswith("UsageError") and advice in text and "\n" not in text
    text = kernel.run("%spawnfix --help").text
    assert "--strategy" in text and "--explain" in text and "list[" not in text


def test_the_kernel_is_left_as_it_was(kernel: Kernel) -> None:
    state = (
        "print(sys.getrecursionlimit(), multiprocessing.get_start_method(True), 'torch' in sys.modules, sys.excepthook)"
    )
    handler = "get_ipython().set_custom_exc((RuntimeError,), lambda *_, **__: print('my handler'))"
    before = kernel.run("import multiprocessing, sys", handler, state).text
    kernel.run(LOAD, BROKEN, "%spawnfix --fix")
    assert "my handler" in kernel.fail(KNOWN).text
    assert kernel.run(state).text.split() == before.split()


def test_a_lost_stream_needs_a_restart(kernel: Kernel) -> None:
    kernel.run(LOAD, "import contextlib", BROKEN)
    # Only for a moment, because ipykernel cannot finish a cell without its streams.
    reply = kernel.run("with contextlib.redirect_stdout(None):\n    %spawnfix --fix")
    assert "lost its output streams" in reply.text


def test_importing_the_package_loads_none_of_this() -> None:
    code = "import sys, spawnfix; assert not {'IPython', 'spawnfix.magic'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)
