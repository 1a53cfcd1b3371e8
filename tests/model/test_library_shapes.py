"""The ways in which programs use trainers, data modules, dill and registries. No library is imported."""

import pytest

from spawnfix.settings import Strategy
from tests.model.test_library_rows import GUARD, fixed, methods_in, rules_of, verdicts_of

MAC, WINDOWS = ("macos", (3, 11)), ("windows", (3, 11))
SET_UP = """\
import datasets
import lightning as L
from torch.utils.data import DataLoader, random_split
from transformers import Trainer, TrainingArguments
class Rows:
    def __getitem__(self, index):
        return index
def collate(rows):
    return rows
"""
ARGS = "args = TrainingArguments('out', dataloader_num_workers=2)\n"
TABLES = f"{ARGS}tables = datasets.load_dataset('x')\n"
DATA = """\
class Data(L.LightningDataModule):
    def setup(self, stage):
        self.train, self.val = random_split(Rows(), [1, 1])
    def loader(self, rows):
        return DataLoader(rows, num_workers=2)
"""
TRAINING = {
    "dataset": f"{ARGS}Trainer(None, args, train_dataset=Rows()).train()",
    "collator": f"{ARGS}Trainer(None, args, collate, [1]).train()",
    "predict": f"{ARGS}Trainer(None, args).predict(Rows())",
    "subclass": f"{ARGS}class Mine(Trainer):\n    pass\nMine(None, args, train_dataset=Rows()).train()",
    "subclass with a constructor": (
        f"{ARGS}class Mine(Trainer):\n    def __init__(self, weight, **more):\n        super().__init__(**more)\n"
        "Mine(1, args=args, train_dataset=Rows()).train()"
    ),
    "count set later": (
        "args = TrainingArguments('out')\nargs.dataloader_num_workers = 2\nTrainer(None, args, None, Rows()).train()"
    ),
    "with_transform": f"{TABLES}Trainer(None, args, None, tables.with_transform(collate)['train']).train()",
    "set_transform": f"{TABLES}tables.set_transform(collate)\nTrainer(None, args, None, tables['train']).train()",
    "set_transform on a split": (
        f"{TABLES}tables['train'].set_transform(collate)\nTrainer(None, args, None, tables['train'].shuffle()).train()"
    ),
    "data module": (
        f"{DATA}    def train_dataloader(self):\n        return self.loader(self.train)\nL.Trainer().fit(None, Data())"
    ),
    "several loaders": (
        f"{DATA}    def val_dataloader(self):\n        return [self.loader(self.val)]\n"
        "L.Trainer().fit(None, datamodule=Data())"
    ),
    "hook on the model": (
        "class Model(L.LightningModule):\n    def test_dataloader(self):\n"
        "        return DataLoader([1], num_workers=2, collate_fn=collate)\nL.Trainer().test(Model())"
    ),
    "loader given to fit": "L.Trainer().fit(None, DataLoader(Rows(), num_workers=2))",
}
GYM = "import gymnasium as gym\nclass Line(gym.Env):\n    pass\n"
REGISTER = "gym.register('Line-v0', Line)"
ENVS = "gym.vector.AsyncVectorEnv([lambda: gym.make('Line-v0')])"


def assert_cured(code, target, rule):
    outcome = fixed(code, target)
    assert rules_of(outcome.found) == [rule]
    assert set(verdicts_of(outcome.remaining)) == {("sound", None)}
    return outcome


def written(outcome):
    own = [change.after for change in outcome.changes if "support" not in change.after.path.name]
    return "\n".join(cell.source for document in own for cell in document.cells)


@pytest.mark.parametrize("code", TRAINING.values(), ids=TRAINING)
def test_training_on_a_mac(code):
    assert_cured([SET_UP, code], MAC, "worker-in-main")
    assert_cured(f"{SET_UP}{code}\n", MAC, "missing-main-guard")
    assert fixed([SET_UP, code], ("linux", (3, 11))).found.findings == ()


def test_a_lambda_as_collator():
    assert_cured([SET_UP, f"{ARGS}Trainer(None, args, lambda rows: rows, [1]).train()"], MAC, "unpicklable-worker")


@pytest.mark.parametrize(
    "made", ["tables['test'].set_transform(collate)", "tables = tables.map(collate)", "tables.with_transform(collate)"]
)
def test_a_function_that_the_trainers_table_does_not_hold(made):
    code = f"{TABLES}{made}\nTrainer(None, args, None, tables['train']).train()"
    assert fixed([SET_UP, code], MAC).found.findings == ()


@pytest.mark.parametrize(("count", "target", "is_said"), [("2", MAC, True), ("1", MAC, False), ("2", WINDOWS, False)])
def test_the_finding_says_where_a_trainer_forks(count, target, is_said):
    (finding,) = fixed([SET_UP, TRAINING["dataset"].replace("2", count)], target).found.findings
    assert ("MPS" in finding.message) is is_said


@pytest.mark.parametrize(
    "launch",
    [
        "with joblib.parallel_backend('multiprocessing', n_jobs=2):\n    joblib.Parallel()([joblib.delayed(work)(1)])",
        "jobs = []\njobs.append(joblib.delayed(work)(1))\n"
        "with joblib.Parallel(2, 'multiprocessing') as run:\n    run(jobs)",
    ],
)
def test_joblib_with_plain_pickle_gets_a_move(launch):
    outcome = assert_cured(["import joblib\ndef work(x):\n    return x", launch], MAC, "worker-in-main")
    assert "%%writefile" in written(outcome)


@pytest.mark.parametrize(
    "launch",
    [
        "datasets.load_dataset('x').map(work, num_proc=2)",
        "mpire.WorkerPool(use_dill=True).map(lambda x: work(x), [1])",
    ],
)
def test_no_move_where_the_cache_or_dill_would_miss_the_module(launch):
    cells = ["import datasets, math, mpire\ndef work(x):\n    return math.sin(x)", launch]
    outcome = assert_cured(cells, WINDOWS, "worker-in-main")
    assert "NameError" in outcome.found.findings[0].message
    assert "%%writefile" not in written(outcome)


def test_dill_sends_a_function_that_reads_no_global():
    cells = ["import datasets\ndef work(x):\n    return x", "datasets.load_dataset('x').map(work, num_proc=2)"]
    assert verdicts_of(fixed(cells, WINDOWS).found) == [("sound", None)]


@pytest.mark.parametrize(("target", "words"), [(("linux", (3, 11)), "silently"), (MAC, "bootstrapping")])
def test_what_scipy_does_without_a_guard(target, words):
    code = "from scipy.integrate import quad_vec\nquad_vec(abs, 0, 1, workers=2)\n"
    assert words in assert_cured(code, target, "missing-main-guard").found.findings[0].message


@pytest.mark.parametrize("code", [[GYM + REGISTER, ENVS], f"{GYM}{GUARD}    {REGISTER}\n    {ENVS}\n"])
def test_an_id_that_only_the_parent_registers_is_a_doubt(code):
    ((verdict, reason),) = verdicts_of(fixed(code, MAC).found)
    assert verdict == "not judged"
    assert "registered" in reason


def test_a_new_guard_leaves_the_registration_outside():
    outcome = assert_cured(f"{GYM}{REGISTER}\n{ENVS}\n", MAC, "missing-main-guard")
    assert f"\n{REGISTER}\n" in written(outcome)


def test_a_decorator_keeps_the_start_method_of_its_own_time():
    imports, setting = "import multiprocessing, pebble\n", "multiprocessing.set_start_method('fork', force=True)\n"
    worker = "@pebble.concurrent.process\ndef work():\n    pass\n"
    assert methods_in([imports, setting, worker, "work()"], MAC) == ["fork"]
    assert methods_in([imports, worker, setting, "work()"], MAC) == ["spawn"]
    assert fixed([imports, worker, "work()"], ("linux", (3, 14)), strategy=Strategy.FORK).changes == ()
