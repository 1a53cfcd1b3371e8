"""How launches are found, and how their start method is decided."""

import pytest

from tests.model.sample import program_of

MP = "import multiprocessing as mp\nimport sys\n"


def methods(code, platform="macos", **modules):
    return [launch.method for launch in program_of(MP + code, platform, **modules).every_launch()]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("mp.Pool()", ["spawn"]),
        ("def main():\n    mp.Pool()\n    mp.set_start_method('fork')\n    mp.Pool()\nmain()", ["spawn", "fork"]),
        ("p = mp.Process()\nmp.set_start_method('fork')\np.start()", ["fork"]),
        ("def unused():\n    mp.set_start_method('fork')\nmp.Pool()", ["spawn"]),
        ("if sys.platform == 'darwin':\n    mp.set_start_method('fork')\nmp.Pool()", ["fork"]),
        ("if sys.platform == 'linux':\n    mp.set_start_method('fork')\nmp.Pool()", ["spawn"]),
        ("if sys.argv[1:]:\n    mp.set_start_method('fork')\nmp.Pool()", ["unknown"]),
        ("mp.get_context('fork' if sys.platform != 'win32' else 'spawn').Pool()", ["fork"]),
        ("mp.Queue()\ntry:\n    mp.set_start_method('fork')\nexcept RuntimeError:\n    pass\nmp.Pool()", ["unknown"]),
        ("try:\n    mp.set_start_method('fork')\nexcept RuntimeError:\n    pass\nmp.Pool()", ["fork"]),
        ("mp.get_context(sys.argv[1]).Pool()", ["unknown"]),
        ("def rank():\n    mp.Pool()\nmp.get_context('fork').Process(target=rank).start()", ["fork", "fork"]),
        ("if sys.platform == 'linux':\n    mp.Pool()", []),
        ("import multiprocess\nmultiprocess.Pool()", ["fork"]),
        ("def go(make):\n    make(2)\ngo(mp.Pool)", ["spawn"]),
        (
            "from torch.utils.data import DataLoader\nDataLoader([], num_workers=0 if sys.platform == 'darwin' else 2)",
            [],
        ),
        (
            "import lightning as L\nL.Trainer(devices=2).fit()\nL.Trainer(devices=1).fit()\nL.Trainer(devices=2)",
            ["subprocess"],
        ),
    ],
)
def test_start_methods(code, expected):
    assert methods(code) == expected


def test_an_imported_module_can_set_the_method():
    lib = "import multiprocessing\ndef prepare():\n    multiprocessing.set_start_method('fork')"
    assert methods("import lib\nmp.Pool()\nlib.prepare()\nmp.Pool()", lib=lib) == ["spawn", "fork"]


def test_a_launch_in_a_function_has_a_run_for_each_cell_that_calls_it():
    program = program_of(
        [MP + "def go(job):\n    mp.Process(target=job)", "def a(): pass\ngo(a)", "def b(): pass\ngo(b)"]
    )
    assert [[worker.name for worker in run.workers] for run in program.launches()[0].runs] == [["a"], ["b"]]


def test_tasks_are_found_through_attributes_and_parameters():
    program = program_of(
        MP + "class Farm:\n    def __init__(self):\n        self.pool = mp.Pool()\n"
        "def feed(pool):\n    pool.map(abs, [])\nfeed(Farm().pool)\n[].map(abs)"
    )
    assert list(program.launches()[0].tasks.values()) == ["map"]


def test_a_module_at_any_remove_can_set_the_method():
    deep = "import multiprocessing\nmultiprocessing.set_start_method('fork')"
    assert methods("import near\nmp.Pool()", near="import mid", mid="import near\nimport deep", deep=deep) == ["fork"]


def test_a_method_that_only_a_handler_sets_is_not_sure():
    code = "try:\n    import fast\nexcept ImportError:\n    mp.set_start_method('fork')\nmp.Pool()"
    assert methods(code) == ["unknown"]


def test_a_neighbour_can_derive_from_process_among_other_bases():
    lib = "from multiprocessing import Process\nclass Mixin: pass\nclass Job(Process, Mixin): pass"
    assert methods("from lib import Job\nJob().start()", lib=lib) == ["spawn"]


def test_each_of_many_callers_has_its_own_worker():
    cells = [f"def job{n}(): pass\ngo(job{n})" for n in range(450)]
    runs = program_of([MP + "def go(job):\n    mp.Process(target=job)", *cells]).launches()[0].runs
    assert [worker.name for worker in runs[-1].workers] == ["job449"]
