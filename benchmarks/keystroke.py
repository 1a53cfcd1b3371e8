"""Times a keystroke to its diagnostics, through a real `spawnfix server`: python benchmarks/keystroke.py"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.lsp.client import Editor

TARGET_MS = 50
TYPED = "    best = min(history, key=lambda row: row['loss'])\n"

HEAD = """\
%matplotlib inline
import os

import matplotlib.pyplot as plt
import pandas as pd
import torch
import torch.distributed as dist
import torch.multiprocessing as mp
from torch import nn
from torch.utils.data import DataLoader
from tqdm.notebook import tqdm

config = {"epochs": 3, "width": 64, "rate": 1e-3}
frame = pd.read_csv("data.csv")"""

MODEL = '''\
class Block{n}(nn.Module):
    """A residual block."""

    def __init__(self, width):
        super().__init__()
        self.first = nn.Linear(width, 4 * width)
        self.second = nn.Linear(4 * width, width)

    def forward(self, x):
        return x + self.second(torch.relu(self.first(x)))


def score{n}(model, batches):
    total = 0.0
    for x, y in batches:
        total += nn.functional.mse_loss(model(x), y).item()
    return total / max(len(batches), 1)'''

PLOT = """\
# The spread of column {n}
part{n} = frame[frame["group"] == {n}].dropna()
summary{n} = part{n}.groupby("day")["value"].agg(["mean", "std"])

figure, axes = plt.subplots(figsize=(8, 3))
for name in summary{n}.columns:
    axes.plot(summary{n}.index, summary{n}[name], label=name)
axes.legend()
print(f"{{len(part{n})}} rows")"""

WORKER = """\
def train(rank, size):
    os.environ["MASTER_ADDR"] = "127.0.0.1"
    os.environ["MASTER_PORT"] = "29500"
    dist.init_process_group("gloo", rank=rank, world_size=size)
    model = nn.Sequential(*[block(config["width"]) for block in ({blocks})])
    batches = DataLoader(torch.tensor(frame.values), batch_size=32)
    history = []
    for epoch in tqdm(range(config["epochs"])):
        history.append({{"loss": score0(model, batches)}})
    dist.destroy_process_group()
"""

LOADERS = """\
from torch.utils.data import DataLoader


class Rows:
    def __init__(self, transform):
        self.transform = transform

    def __getitem__(self, index):
        return self.transform(index)


def make_loader(rows, workers=2):
    return DataLoader(rows, batch_size=32, num_workers=workers)
"""

SCRIPT = """\
import torch
from lab import Block0, Rows, make_loader, score0


def main():
    model = Block0(64)
    batches = make_loader(Rows(lambda index: torch.ones(64) * index))
    history = [{"loss": score0(model, batches)} for epoch in range(3)]
"""


def lay_out_project(folder: Path, modules: int) -> None:
    """Writes a package whose modules import one another, and which all lie behind its `__init__.py`."""
    package = folder / "lab"
    package.mkdir()
    (folder / "pyproject.toml").write_text('[tool.spawnfix]\nplatform = "macos"\n')
    (package / "loaders.py").write_text(LOADERS)
    exports = ["from .loaders import Rows, make_loader"]
    for number in range(modules - 2):
        imports = [f"from .part{other} import Block{4 * other}" for other in range(number // 2, number)[:3]]
        models = [MODEL.format(n=4 * number + n) for n in range(4)]
        (package / f"part{number}.py").write_text(
            "\n\n".join(["import torch\nfrom torch import nn", *imports, *models])
        )
        exports.append(f"from .part{number} import Block{4 * number}, score{4 * number}")
    (package / "__init__.py").write_text("\n".join(exports))


def notebook(lines: int) -> list[str]:
    """Returns cells that break three rules. Their worker reaches every third model and two computed values."""
    cells, count = [HEAD], 0
    while sum(cell.count("\n") + 1 for cell in cells) < lines - 12:
        cells += [MODEL.format(n=count), PLOT.format(n=count)]
        count += 1
    blocks = "".join(f"Block{n}, " for n in range(0, count, 3))
    return [*cells, WORKER.format(blocks=blocks), "mp.spawn(train, args=(2,), nprocs=2)"]


def server_cpu(editor: Editor) -> float:
    """Returns it in seconds. Linux counts nanoseconds for each thread, where psutil moves in steps of 10 ms."""
    counters = list(Path(f"/proc/{editor.process.pid}/task").glob("*/schedstat"))
    exact = sum(int(path.read_text().split()[0]) for path in counters) / 1e9
    return exact or sum(psutil.Process(editor.process.pid).cpu_times()[:2])


def keystroke(editor: Editor, uri: str, start: int, end: int, text: str) -> tuple[float, float]:
    """Types, and returns the wait for the last diagnostics and the server's CPU time, both in milliseconds."""
    cpu, began = server_cpu(editor), time.perf_counter()
    editor.type(uri, start, end, text)
    wanted = (uri, editor.versions[uri])
    editor.wait_for(lambda message: (message["params"].get("uri"), message["params"].get("version")) == wanted)
    editor.settle()  # Other cells' diagnostics come before this answer.
    return 1000 * (editor.published_at - began), 1000 * (server_cpu(editor) - cpu)


def open_notebook(editor: Editor, folder: Path, lines: int) -> tuple[list[str], str, int]:
    """Returns the cells, the one to type in, and the offset at which to type."""
    sources = notebook(lines)
    cells = editor.open_notebook((folder / "train.ipynb").as_uri(), sources)
    return cells, cells[-2], len(sources[-2])


def open_script(editor: Editor, folder: Path, modules: int) -> tuple[list[str], str, int]:
    lay_out_project(folder, modules)
    guard = '\n\nif __name__ == "__main__":\n    main()\n'
    uri = editor.open((folder / "train.py").as_uri(), SCRIPT + guard)
    return [uri], uri, len(SCRIPT)


def measure(lines: int, modules: int, count: int) -> tuple[list[tuple[float, float]], list[tuple[float, float]]]:
    """Types a line into a function, over and over. Returns the keystrokes that left code that parses, and the rest."""
    whole, broken = [], []
    with tempfile.TemporaryDirectory() as name, Editor(Path(name)) as editor:
        folder = Path(name)
        cells, uri, base = open_script(editor, folder, modules) if modules else open_notebook(editor, folder, lines)
        rules = sorted({rule for cell in cells for rule in editor.rules(cell)})
        if not rules:
            raise SystemExit(f"the server found nothing: {editor.shown}")
        what = f"a script among {modules} modules" if modules else f"about {lines} lines in {len(cells)} cells"
        print(f"{what}, with findings of {', '.join(rules)}")
        rest = len(editor.texts[uri]) - base
        for number in range(count):
            column = number % len(TYPED)
            end = len(editor.texts[uri]) - rest
            timing = keystroke(editor, uri, base + column, end, TYPED[column])
            if any(shown["message"].startswith("Not checked") for shown in editor.published[uri]):
                broken.append(timing)
            else:
                whole.append(timing)
            time.sleep(0.03)
    return whole, broken


def percentiles(values: list[float]) -> dict[str, float]:
    cuts = statistics.quantiles(values, n=20, method="inclusive")
    return {"median": round(cuts[9], 1), "p95": round(cuts[18], 1), "max": round(max(values), 1)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=1000)
    parser.add_argument("--modules", type=int, default=0, help="type in a script of a project of this many modules")
    parser.add_argument("--keystrokes", type=int, default=400)
    options = parser.parse_args()
    whole, broken = measure(options.lines, options.modules, max(options.keystrokes, len(TYPED)))
    for name, timings in {"all keystrokes": whole + broken, "those after which the cell parses": whole}.items():
        wall, cpu = (percentiles(list(column)) for column in zip(*timings, strict=True))
        print(f"{name} ({len(timings)}), in ms\n  wall        {json.dumps(wall)}\n  server CPU  {json.dumps(cpu)}")
    print(f"{os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}; the target is a wall p95 of {TARGET_MS} ms")
    return percentiles([wall for wall, _ in whole + broken])["p95"] > TARGET_MS


if __name__ == "__main__":
    sys.exit(main())
