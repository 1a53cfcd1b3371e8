"""Each row of the launcher table finds its library's typical use, and nothing else. No library is imported."""

from textwrap import indent

import pytest

from spawnfix import engine, triggers
from spawnfix.libraries.launcher_table import LAUNCHERS
from spawnfix.settings import Strategy
from tests.model.library_uses import DEFINITIONS, USES
from tests.model.sample import Folder, document_of, program_of, settings_of

TARGETS = (("linux", (3, 11)), ("linux", (3, 14)), ("macos", (3, 11)), ("windows", (3, 11)))
GUARD = 'if __name__ == "__main__":\n'

each_use = pytest.mark.parametrize("use", USES.values(), ids=USES)


def cells_of(use, launch=None):
    return [use.imports, DEFINITIONS.replace("Base", use.base), launch or use.launch]


def script_of(use, launch=None):
    return "\n".join(cells_of(use, launch)) + "\n"


def methods_in(code, target):
    return [launch.method for launch in program_of(code, *target).every_launch()]


def afresh_on(code):
    """Returns the last target on which the code's children start afresh."""
    found = [target for target in TARGETS if {"spawn", "forkserver"} & set(methods_in(code, target))]
    return found[-1] if found else None


def fixed(code, target, **settings):
    outcome = engine.fix(document_of(code), settings_of(*target, **settings), Folder({}))
    assert outcome.internal_errors == outcome.found.internal_errors == ()
    return outcome


def rules_of(report):
    return [finding.rule for finding in report.findings]


def verdicts_of(report):
    return [(launch.verdict, launch.reason) for launch in report.launches]


def test_every_row_has_a_use():
    used = {launch.launcher for use in USES.values() for launch in program_of(script_of(use)).every_launch()}
    assert [(row.label, row.names or row.methods or row.endings) for row in LAUNCHERS if row not in used] == []


@each_use
def test_start_method(use):
    assert triggers.may_matter(script_of(use).encode(), is_notebook=False)
    assert " ".join(",".join(methods_in(script_of(use), target)) or "-" for target in TARGETS) == use.methods
    if use.told:
        old, new, method = use.told
        assert methods_in(script_of(use, use.launch.replace(old, new)), TARGETS[1]) == [method]


@pytest.mark.parametrize(
    ("use", "change"), [pytest.param(use, change, id=name) for name, use in USES.items() for change in use.idle]
)
def test_idle_form_is_no_launch(use, change):
    assert change[0] in use.launch
    assert methods_in(script_of(use, use.launch.replace(*change)), TARGETS[1]) == []


@each_use
def test_notebook(use):
    target = afresh_on(cells_of(use))
    outcome = fixed(cells_of(use), target or TARGETS[0])
    if target and not use.is_followed:
        assert "sound" not in dict(verdicts_of(outcome.found))
    elif target and use.error:
        assert rules_of(outcome.found) == ["worker-in-main"]
        assert use.error in outcome.found.findings[0].message
        assert outcome.remaining.findings == ()
    else:
        assert outcome.found.findings == ()
        assert [verdict for verdict, _ in verdicts_of(outcome.found)] == ["sound"], verdicts_of(outcome.found)


@each_use
@pytest.mark.parametrize("strategy", [Strategy.FORK, Strategy.MODULE, Strategy.BY_VALUE])
def test_a_strategy_is_used_or_refused(use, strategy):
    target = TARGETS[1] if strategy is Strategy.FORK else TARGETS[3]
    outcome = fixed(cells_of(use), target, strategy=strategy)
    assert not (outcome.changes and outcome.remaining.findings)


@each_use
def test_script(use):
    code = script_of(use).replace("int(input())", "3")
    target = afresh_on(code)
    outcome = fixed(code, target or TARGETS[0])
    if target and not use.is_followed:
        assert "sound" not in dict(verdicts_of(outcome.found))
        return
    assert rules_of(outcome.found) == (["missing-main-guard"] if target else [])
    assert outcome.remaining.findings == ()
    ((verdict, reason),) = verdicts_of(outcome.remaining)
    assert use.doubt_in_script in reason if use.doubt_in_script else verdict == "sound", reason


@each_use
def test_script_that_sets_a_value_under_its_guard(use):
    code = script_of(use, GUARD + indent(f"scale = int(input())\n{use.launch}", "    ")).replace("int(input())", "3", 1)
    target = afresh_on(code)
    outcome = fixed(code, target or TARGETS[0])
    if use.is_followed:
        assert rules_of(outcome.found) == (["parent-only-global"] if target and use.error else [])
        assert outcome.remaining.findings == ()


@pytest.mark.parametrize(
    ("code", "modules"),
    [
        ("class Trainer:\n    def train(self): pass\nTrainer(dataloader_num_workers=2).train()", {}),
        ("from trainer import Trainer\nTrainer(num_workers=2).train()", {"trainer": "class Trainer: pass"}),
        ("import datasets\ndatasets.load_dataset('x', num_proc=2)", {"datasets": "def load_dataset(*a, **k): pass"}),
        ("import datasets\ndatasets.Rows().map(abs, num_proc=2)", {"datasets": "class Rows:\n def map(*a, **k): 0"}),
        ("import datasets, pandas\npandas.Series([1]).map(abs)", {}),
        ("import datasets\ndatasets.load_from_disk('x').map(abs, batched=True)", {}),
        ("from pqdm.threads import pqdm\npqdm([1], abs, n_jobs=2)", {}),
        ("from tqdm.contrib.concurrent import thread_map\nthread_map(abs, [1])", {}),
        ("import pebble\npebble.ThreadPool().map(abs, [1])", {}),
        ("import pebble\n@pebble.concurrent.thread\ndef f(): pass\nf()", {}),
        ("from pathos.pools import ThreadPool\nThreadPool(2).map(abs, [1])", {}),
        ("from multiprocess.dummy import Pool\nPool(2).map(abs, [1])", {}),
        ("import scipy.fft\nscipy.fft.fft([1], workers=2)", {}),
        ("import monai.data\nmonai.data.CacheDataset([], num_workers=2)", {}),
        ("import fastai\ndef parallel(f, items): pass\nparallel(abs, [1])", {}),
        ("import fastai\nclass Data:\n    def dataloaders(self): pass\nData().dataloaders()", {}),
        ("from fastai.tabular.all import *\nTabularPandas(None).dataloaders()", {}),
        ("import torch, ultralytics\ntorch.nn.Linear(1, 1).train()", {}),
        ("from ultralytics import YOLO\nYOLO('yolo.pt').model.train()", {}),
        ("import pymc, pandas\npandas.Series([1]).sample(1)", {}),
        ("import dask, httpx\nhttpx.Client()", {}),
        ("from dask.distributed import Client\nimport sys\nClient(sys.argv[1])", {}),
        ("from vllm import LLM\n", {}),
    ],
)
def test_look_alike_is_no_launch(code, modules):
    assert program_of(code, "windows", **modules).every_launch() == []
