"""What starts CUDA, XLA or a pool of threads before a fork, and which cure each start gets."""

from textwrap import indent

import pytest

from spawnfix.settings import Strategy
from tests.model.remedies import NO_FIX, SAFE, UNSAFE, assert_remedy, findings

RULE = "device-before-fork"
IMPORTS = """\
import copy, os, multiprocessing as mp
import jax, jax.numpy as jnp, library, polars as pl, torch, torchvision, transformers
from concurrent.futures import ProcessPoolExecutor
from accelerate import Accelerator, PartialState, notebook_launcher
from torch.utils.data import DataLoader, TensorDataset
"""
ON_GPU = "torch.ones(1).cuda()"
PROCESS = "child = mp.Process(target=work, args=(1,))\nchild.start()\nchild.join()"
LAUNCHER = "notebook_launcher(work, num_processes=2)"


def script(parent, work=ON_GPU, launch=PROCESS, top=""):
    main = indent(f"{parent}\n{launch}", "    ")
    return f"{IMPORTS}{top}\ndef work(x):\n{indent(work, '    ')}\nif __name__ == '__main__':\n{main}\n"


def notebook(parent, work=ON_GPU, after="", launch=LAUNCHER, parameters=""):
    return [IMPORTS, parent, f"def work({parameters}):\n{indent(work, '    ')}", launch, after]


@pytest.mark.parametrize(
    ("parent", "words"),
    [
        ("ok = torch.accelerator.is_available()", "torch.accelerator.device_count() > 0"),
        ("torch.amp.GradScaler('cuda')", "PYTORCH_NVML_BASED_CUDA_CHECK"),
        ("torch.GradScaler()", "PYTORCH_NVML_BASED_CUDA_CHECK"),
        ("torch.cuda.amp.GradScaler()", "PYTORCH_NVML_BASED_CUDA_CHECK"),
        ("torch.ones(1).to(0)", "`.to(…)` starts CUDA"),
        ("transformers.pipeline('fill-mask', device=0)", "`pipeline(device=…)` starts CUDA"),
        ("torch.cuda.get_rng_state()", "`get_rng_state()` starts CUDA"),
        ("torch.cuda.initial_seed()", "`initial_seed()` starts CUDA"),
        ("torch.cuda.default_stream()", "`default_stream()` starts CUDA"),
        ("torch.cuda.ipc_collect()", "`ipc_collect()` starts CUDA"),
        ("torch.cuda.set_per_process_memory_fraction(0.5)", "`set_per_process_memory_fraction(…)` starts CUDA"),
        ("library.load(device='cuda:0')", "`load(device=…)` starts CUDA"),
        ("transformers.AutoModel.from_pretrained('a', device_map={'': 0})", "`from_pretrained(device_map=…)` starts"),
        ("for n, net in enumerate(library.nets()):\n    net.to(n)", "`.to(…)` starts CUDA"),
        ("library.net().to(library.options().local_rank)", "`.to(…)` starts CUDA"),
    ],
)
def test_starts_cuda(parent, words):
    assert_remedy(RULE, script(parent), SAFE, words)


def test_a_tensor_on_the_default_device_starts_cuda():
    (finding,) = findings(RULE, script("torch.set_default_device('cuda')\ntorch.zeros(1)"))
    assert finding.message.startswith("`zeros(…)` starts CUDA")


@pytest.mark.parametrize(
    "parent",
    [
        "torch.amp.GradScaler('cpu')",
        "torch.amp.GradScaler('cuda', enabled=False)",
        "transformers.pipeline('fill-mask', device=-1)",
        "transformers.pipeline('fill-mask', device='cpu')",
        "transformers.AutoModel.from_pretrained('a', device_map={'': 'cpu'})",
        "library.Config(device='cuda')",
        "library.record(device=0)",
        "torch.zeros(1)\ntorch.set_default_device('cuda')",
    ],
)
def test_starts_nothing(parent):
    assert findings(RULE, script(parent)) == []


@pytest.mark.parametrize(
    ("parent", "start"),
    [
        ("torch.set_default_device('xla')\ntorch.ones(1)", "ones"),
        ("torch.set_default_device('xla')\ntorch.nn.Linear(2, 2)", "Linear"),
        ("torch.set_default_device('xla')", None),
        ("torch.set_default_device('xla')\ntorch.set_default_device('cpu')\ntorch.ones(1)", None),
        ("torch.set_default_device('xla')\ntorch.ones(1, device='cpu')", None),
        ("with torch_xla.step():\n    pass", "step"),
        ("manager = torch_xla.step()", None),
    ],
)
def test_starts_xla(parent, start):
    found = findings(RULE, script(parent, "pass", "torch_xla.launch(work)", "import torch_xla"))
    assert [f"`{start}(" in each.message and "the XLA runtime" in each.message for each in found] == [True] * bool(
        start
    )


NET = "net = torch.nn.Linear(1, 1).cuda()"
BROUGHT_BACK = f"""def features():
    if missing:
        rows = torch.cat([{ON_GPU}])
        rows = rows.cpu()
    else:
        rows = torch.load('rows.pt')
    return rows"""
HOLDER = (
    "class Holder:\n    def __init__(self):\n        self.rows = torch.ones(1).cuda()\n    def go(self):\n        {}"
)


@pytest.mark.parametrize(
    ("value", "top", "is_found"),
    [
        (ON_GPU, "", True),
        (f"{ON_GPU}.half()[0] * 2", "", True),
        (f"[{ON_GPU}]", "", True),
        (f"TensorDataset({ON_GPU})", "", True),
        (f"{ON_GPU}\nthing += 1", "", True),
        (f"0\nthing += {ON_GPU}.sum()", "", True),
        (f"-torch.cat([{ON_GPU}]).T", "", True),
        (f"net({ON_GPU})", NET, True),
        ("net.weight.data", NET, True),
        ("net('text')", NET, False),
        (f"score({ON_GPU})", "def score(rows):\n    return rows.item()", False),
        (f"0\nthing += {ON_GPU}.sum().item()", "", False),
        (f"torch.zeros_like({ON_GPU}, device='cpu')", "", False),
        ("Holder()", HOLDER.format("print(self.rows)"), True),
        ("Holder()", HOLDER.format("print(1)"), False),
        (f"{ON_GPU}.cpu()", "", False),
        ("features()", BROUGHT_BACK, False),
        (f"{ON_GPU}.item()", "", False),
        ("torch.cuda.get_device_name()", "", False),
    ],
)
@pytest.mark.parametrize("is_global", [True, False], ids=["global", "argument"])
def test_children_have_a_value_that_is_on_the_gpu(value, top, is_found, is_global):
    work, launch = ("thing.go()", PROCESS) if is_global else ("x.go()", PROCESS.replace("1,", "thing,"))
    assert bool(findings(RULE, script(f"thing = {value}", work, launch, top))) is is_found


@pytest.mark.parametrize(
    ("launch", "words"),
    [
        (PROCESS, "mp.get_context('spawn').Process("),
        (f"mp.set_start_method('fork')\n{PROCESS}\nmp.Pool(2).map(abs, [1])", "mp.set_start_method('spawn')"),
        ("ProcessPoolExecutor(2).submit(work, 1)", "mp_context=mp.get_context('spawn')"),
        ("ProcessPoolExecutor(**library.options()).submit(work, 1)", "set_start_method('spawn', force=True)"),
        ("torch.multiprocessing.start_processes(work, start_method='fork')", "start_method='spawn'"),
        ("list(DataLoader([1], num_workers=2, collate_fn=work))", "multiprocessing_context='spawn')"),
        ("n = 2\nlist(DataLoader([1], num_workers=n, collate_fn=work))", "='spawn' if n else None"),
        ("Child().start()", "set_start_method('spawn', force=True)"),
        ("import multiprocess\nmultiprocess.Pool(2).map(work, [1])", "multiprocess.get_context('spawn').Pool("),
    ],
)
def test_the_children_are_spawned(launch, words):
    code = script(ON_GPU, launch=launch, top="class Child(mp.Process):\n    def run(self):\n        work(1)")
    assert_remedy(RULE, code, SAFE, words)


def test_a_launch_in_a_shared_module_is_left_as_it_is():
    jobs = "import multiprocessing as mp\ndef start(job):\n    mp.Process(target=job, args=(1,)).start()"
    code = script(ON_GPU, launch="jobs.start(work)", top="import jobs")
    assert_remedy(RULE, code, SAFE, "set_start_method('spawn', force=True)", modules={"jobs": jobs})


@pytest.mark.parametrize(("hidden", "is_found"), [("0", True), ("", False), ("-1", False)])
def test_autograd_breaks_a_fork_only_where_a_gpu_is_visible(hidden, is_found):
    backward = "library.loss().backward()"
    code = script(f"os.environ['CUDA_VISIBLE_DEVICES'] = '{hidden}'\n{backward}", backward)
    assert bool(findings(RULE, code)) is is_found


def test_the_fork_strategy_never_spawns():
    code = script(f"{ON_GPU}\ntorch.cuda.init()")
    assert_remedy(RULE, code, NO_FIX, "It is also started at", strategy=Strategy.FORK)


@pytest.mark.parametrize(
    ("parent", "work", "runtime"),
    [
        ("jnp.ones(2)", "jnp.ones(x)", "JAX"),
        ("jax.devices()", "jax.random.key(x)", "JAX"),
        ("jnp.finfo('float32')", "jnp.ones(x)", None),
        ("jnp.ones(2)", "print(x)", None),
        ("pl.read_csv('a')", "pl.read_csv('b')", "Polars"),
        ("pl.DataFrame({}).sort('a')", "pl.DataFrame({}).group_by('a').agg()", "Polars"),
        ("pl.scan_csv('a').filter(1).collect()", "pl.DataFrame({}).lazy().collect().sort('a')", "Polars"),
        ("pl.scan_csv('a').filter(1)", "pl.read_csv('b')", None),
        ("pl.DataFrame({})", "pl.read_csv('b')", None),
        ("library.table().sort('a')", "pl.read_csv('b')", None),
        ("rows = pl.read_csv('a').to_numpy()", "rows.sort()", None),
    ],
)
def test_the_threads_of_jax_and_polars(parent, work, runtime):
    if runtime:
        assert_remedy(RULE, script(parent, work), SAFE, f"hang when they use {runtime}")
    else:
        assert findings(RULE, script(parent, work)) == []


LARGE = "torch.ones(2000, 2000)"
NET = """\
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1000, 1000)
"""


@pytest.mark.parametrize(
    ("parent", "work", "hangs"),
    [
        (LARGE, "torch.zeros((2000, 2000))", True),
        ("a = torch.rand(999, 999)\na @ a", "a.sum()", True),
        ("a = torch.rand(999, 999)\ntorch.mm(a, a)", "copy.deepcopy(a)", True),
        ("net = Net()\nnet(library.rows())", "net(x)", True),
        ("net = torchvision.models.resnet18(weights='DEFAULT').eval()", "net(x)", True),
        ("net = torchvision.models.resnet18(weights=None)", "net(x)", False),
        ("a = torch.rand(999, 999)", "a.sum()", False),
        ("torch.ones(20, 20)", LARGE, False),
        ("torch.ones(library.size())", LARGE, False),
        (LARGE, "torch.ones(20, 20)", False),
        (LARGE, f"torch.set_num_threads(1)\n{LARGE}", False),
        (f"os.environ['OMP_NUM_THREADS'] = '1'\n{LARGE}", LARGE, False),
        (f"a = {LARGE}", "a.cuda().sum()", False),
    ],
)
def test_the_threads_of_torch(parent, work, hangs):
    code = script(parent, work, top=NET)
    if hangs:
        assert_remedy(RULE, code, SAFE, "torch.set_num_threads(1)")
    else:
        assert findings(RULE, code) == []


STATE = "state = Accelerator()"


@pytest.mark.parametrize(
    ("parts", "safety", "words"),
    [
        ({"parent": "state = transformers.Trainer(library.net())"}, SAFE, "work():\n    state = transformers.Trainer("),
        ({"parent": "state = transformers.TrainingArguments('out')"}, SAFE, "each train alone"),
        ({"parent": "state = transformers.TrainingArguments(os.path.join('a', 'b'))"}, SAFE, "each train alone"),
        ({"parent": "import uuid\nstate = transformers.TrainingArguments(str(uuid.uuid4()))"}, UNSAFE, "own result"),
        ({"parent": "n = {}\nstate = transformers.TrainingArguments(**n)\nn['seed'] = 1"}, UNSAFE, "`n` changes"),
        ({"parent": "state = PartialState()"}, SAFE, "work():\n    state = PartialState()"),
        ({"parent": f"{STATE}\nstate.even_batches = False"}, SAFE, f"    {STATE}\n    state.even_batches = False"),
        ({"parent": f"{STATE}\ndef log():\n    state.print(1)", "work": "log()"}, SAFE, "global state"),
        ({"parent": STATE, "after": "state.print(2)"}, SAFE, f"{STATE}\nstate.print(2)"),
        (
            {
                "parent": STATE,
                "work": "own.print(1)",
                "parameters": "own",
                "launch": "notebook_launcher(work, (state,), 2)",
            },
            SAFE,
            f"work():\n    {STATE}\n    own = state",
        ),
        (
            {
                "parent": "mode = 'no'\nstate = Accelerator(mixed_precision=mode)",
                "parameters": "mode",
                "launch": "notebook_launcher(work, (mode,), 2)",
            },
            SAFE,
            "work(mode):\n    state = Accelerator(",
        ),
        ({"parent": f"{STATE}\nstate.print(2)"}, NO_FIX, "The parent needs `state`"),
        ({"parent": f"{STATE}\ndef log():\n    state.print(2)\nlog()"}, NO_FIX, "The parent needs `state`"),
        ({"parent": f"{STATE}\nnet = state.prepare(library.net())"}, NO_FIX, "The parent needs `state`"),
        ({"parent": STATE, "after": "state = None"}, NO_FIX, "`state` is also set"),
        (
            {"parent": "mode = 'no'\nstate = Accelerator(mixed_precision=mode)\nmode = 'fp16'"},
            NO_FIX,
            "runs in the parent",
        ),
    ],
)
def test_accelerates_state(parts, safety, words):
    assert_remedy(RULE, notebook(**{"work": "state.print(1)", **parts}), safety, words)


MODEL = "net = torch.nn.Linear(2, 2)"


@pytest.mark.parametrize(
    ("parts", "safety", "words"),
    [
        ({"parent": f"{MODEL}.cuda()"}, SAFE, "leaves `net` on the CPU"),
        ({"parent": f"{MODEL}\nnet.to('cuda')\nnet.eval()\nprint(net)\nnet"}, SAFE, f"{MODEL}\nnet.eval()"),
        ({"parent": f"{MODEL}.cuda()", "work": "net.to('cuda')", "after": "net(1)"}, SAFE, "net = net.cuda()\nnet(1)"),
        (
            {"parent": f"{MODEL}\nw = torch.load('a', map_location='cuda')\nnet.load_state_dict(w['net'])"},
            SAFE,
            "='cpu'",
        ),
        ({"parent": f"{MODEL}.cuda()\nlibrary.score(net)"}, NO_FIX, "`.cuda()` starts CUDA"),
        ({"parent": f"{MODEL}.cuda()\nnet(1)"}, NO_FIX, "`.cuda()` starts CUDA"),
        ({"parent": f"{MODEL}.cuda()", "work": "net(1)"}, NO_FIX, "`.cuda()` starts CUDA"),
        ({"parent": "net = torch.load('a', map_location='cuda')", "work": "net(1)"}, NO_FIX, "`load(map_location=…)`"),
    ],
)
def test_a_model_stays_on_the_cpu(parts, safety, words):
    assert_remedy(RULE, notebook(**{"work": "Accelerator().prepare(net)", **parts}), safety, words)


def test_lightning_places_the_model():
    code = notebook(f"import lightning as L\n{MODEL}.cuda()", launch="L.Trainer(devices=2).fit(net)")
    assert_remedy(RULE, code, SAFE, "leaves `net` on the CPU")


ROWS = f"rows = {ON_GPU}\ntorch.save(rows, 'a')"
TRAINING = "def fit(model):\n    torch.optim.SGD(model.cuda().parameters()).step()"


@pytest.mark.parametrize(
    ("parts", "safety", "words"),
    [
        ({"parent": f"n = 1\n{ROWS}\nm = 2"}, SAFE, f"def work_on_gpu():\n{indent(ROWS, '    ')}\n\n#"),
        ({"parent": f"{MODEL}\n{TRAINING}\nfit(net)", "work": "net(1)"}, UNSAFE, "`net` would not keep what it learns"),
        ({"parent": f"if input():\n    os.environ['A'] = 'b'\n{indent(ROWS, '    ')}"}, UNSAFE, "would be lost"),
        ({"parent": f"if input():\n    torch.manual_seed(1)\n{indent(ROWS, '    ')}"}, UNSAFE, "would be lost"),
        ({"parent": f"{TRAINING}\nfit(torch.nn.Linear(2, 2))"}, SAFE, "def work_on_gpu():\n    fit("),
        ({"parent": ROWS, "after": "print(rows)"}, NO_FIX, "starts CUDA"),
        ({"parent": f"{ROWS}\n!ls\nprint(rows)"}, NO_FIX, "starts CUDA"),
        ({"parent": f"{ROWS}\nfrom library import *\nprint(rows)"}, NO_FIX, "starts CUDA"),
        ({"parent": f"{ROWS}\n{LAUNCHER}\nprint(rows)", "launch": ""}, NO_FIX, "starts CUDA"),
    ],
)
def test_the_parents_work_gets_a_process_of_its_own(parts, safety, words):
    assert_remedy(RULE, notebook(**parts), safety, words)


@pytest.mark.parametrize(
    ("parent", "work", "safety", "words"),
    [
        ("import bitsandbytes as bnb", "bnb.go()", SAFE, "Could not start distributed process"),
        ("from unsloth import Model", "Model()", SAFE, "work():\n    from unsloth import Model"),
        ("from unsloth import Model\nnet = Model()", "net(1)", NO_FIX, "The parent needs `Model`"),
        ("from unsloth import *", "Model()", NO_FIX, "Importing unsloth"),
        ("from fastai.vision.all import *", ON_GPU, NO_FIX, "in some installations"),
    ],
)
def test_an_import(parent, work, safety, words):
    assert_remedy(RULE, notebook(parent, work), safety, words)


@pytest.mark.parametrize(
    "parts",
    [
        {"parent": "import fastai\nassert not torch.cuda.is_initialized()"},
        {"parent": "import fastai", "work": "Accelerator(cpu=True)"},
        {"parent": "import fastai", "launch": "mp.Process(target=work).start()"},
        {"parent": "", "after": "import fastai"},
    ],
)
def test_fastai_is_left_alone(parts):
    assert findings(RULE, notebook(**parts)) == []


def test_a_worker_that_the_parent_calls_too_keeps_its_threads_there():
    assert_remedy(RULE, script("work(0)", "torch.ones(999, 999)"), SAFE, "os.register_at_fork(")


def test_a_switch_that_would_silently_lose_a_setting():
    code = script("jax.config.update('jax_enable_x64', True)\nx = jnp.ones(2)", "print(jnp.ones(x))")
    assert_remedy(RULE, code, UNSAFE, "`jax.config.update`")


def test_a_switch_takes_a_neighbours_queue_along():
    jobs = "import multiprocessing as mp\nclass Jobs:\n    def __init__(self):\n        self.queue = mp.Queue()"
    code = script(f"from jobs import Jobs\nx = {ON_GPU}", launch=PROCESS.replace("(1,)", "(Jobs(),)"))
    code = code.replace("mp.Process", "mp.get_context('spawn').Process")
    assert [each.fix for each in findings("start-method-twice", code, "linux", {"jobs": jobs})] == ["safe"]


@pytest.mark.parametrize(
    ("layer", "is_large"),
    [
        ("GRU(3, hidden_size=128)", True),
        ("GRU(3, 64)", False),
        ("Conv2d(64, 64, 3)", True),
        ("Linear(128, 256)", False),
    ],
)
def test_the_size_of_a_layer(layer, is_large):
    load = f"net = torch.nn.{layer}\nnet.load_state_dict(torch.load('a'))"
    assert len(findings(RULE, script(load, load), "linux")) == is_large
