"""Generates a repository of small training projects, in which one file in ten has a launch.

Sizes follow those of public PyTorch repositories: half of the scripts are under 5 kB, and the mean is about 8 kB. Each
launch reaches code in three neighbours. The code is free of lint, so that ruff spends no time on printing.
"""

import random
from pathlib import Path

FILES_IN_A_PROJECT = 10
_MEDIAN_BYTES = 4500
_LARGEST_BYTES = 80_000
_SPREAD = 1.0
"""This is the standard deviation of the logarithm of a file's size."""

_MODELS = (
    "import torch\nfrom torch import nn\n",
    '''
class Block{n}(nn.Module):
    """Attends over a sequence, and passes the result through two layers.

    The input and the output both have the shape (batch, length, width).
    """

    def __init__(self, width: int = 64, heads: int = 4, dropout: float = 0.1) -> None:
        super().__init__()
        if width % heads:
            raise ValueError(f"a width of {{width}} cannot be split among {{heads}} heads")
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)
        self.norm = nn.LayerNorm(width)
        self.layers = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # Normalising first keeps deep stacks stable.
        normed = self.norm(x)
        attended, _ = self.attention(normed, normed, normed)
        x = x + self.dropout(attended)
        return x + self.layers(x)
''',
)
_DATA = (
    "import json\nfrom pathlib import Path\n\nimport torch\nfrom torch.utils.data import Dataset\n",
    '''
class Records{n}(Dataset):
    """Reads the labelled records of one split, which are stored one to a line."""

    def __init__(self, folder: str, split: str = "train", limit: int = 0) -> None:
        self.rows = []
        with Path(folder, f"{{split}}.jsonl").open(encoding="utf-8") as lines:
            for line in lines:
                row = json.loads(line)
                # Some exports have records without a label.
                if row.get("label") is not None:
                    self.rows.append(row)
        if limit:
            self.rows = self.rows[:limit]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int):
        row = self.rows[index]
        return torch.tensor(row["values"]), row["label"]
''',
)
_FUNCTIONS = (
    "import math\n",
    '''
def summarise{n}(values, window: int = {n} + 1):
    """Returns the mean and the deviation of each window of values.

    Args:
        values: The measurements, in the order in which they were taken.
        window: How many of them count towards one result.
    """
    results = []
    for start in range(0, len(values), window):
        part = [value for value in values[start : start + window] if math.isfinite(value)]
        if not part:
            continue
        mean = sum(part) / len(part)
        deviation = math.sqrt(sum((value - mean) ** 2 for value in part) / len(part))
        results.append({{"start": start, "mean": mean, "deviation": deviation}})
    return results
''',
)
_MODULES = {
    "models": _MODELS,
    "layers": _MODELS,
    "baselines": _MODELS,
    "records": _DATA,
    "benchmarks": _DATA,
    "metrics": _FUNCTIONS,
    "schedules": _FUNCTIONS,
    "reports": _FUNCTIONS,
    "plots": _FUNCTIONS,
}

_TRAINING_IMPORTS = """\
import argparse
import math
{standard}
import torch
{libraries}from metrics import summarise0
from models import Block0
from records import Records0
"""
_TRAINING = """

def parse_options():
    parser = argparse.ArgumentParser(description="Trains the model.")
    parser.add_argument("--data", default="data")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=2)
    return parser.parse_args()


def fit(model, batches, epochs):
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    losses = []
    for _ in range(epochs):
        for values, labels in batches:
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(values).mean(1), labels)
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
    return summarise0(losses)


def trial(number, options):
    torch.manual_seed(number)
    return fit(Block0(), Records0(options.data), options.epochs)


def main():
    options = parse_options()
{launch}


"""
_GUARDED = 'if __name__ == "__main__":\n    main()\n'
# Each has its standard imports, its other imports, and the body of `main`.
_LOADER = (
    "",
    "import torch.utils.data\n",
    "    batches = torch.utils.data.DataLoader(Records0(options.data), batch_size=32, num_workers=options.jobs)\n"
    "    print(fit(Block0(), batches, options.epochs))",
)
_SPAWN = ("", "import torch.multiprocessing as mp\n", "    mp.spawn(trial, args=(options,), nprocs=options.jobs)")
_POOL = (
    "from multiprocessing import Pool\n",
    "",
    "    with Pool(options.jobs) as pool:\n        print(pool.starmap(trial, [(seed, options) for seed in range(8)]))",
)
_EXECUTOR = (
    "from concurrent.futures import ProcessPoolExecutor\n",
    "",
    "    with ProcessPoolExecutor(options.jobs) as pool:\n        print(pool.submit(trial, 0, options).result())",
)
_LAUNCHES = (_SPAWN, _LOADER, _POOL, _LOADER, _EXECUTOR)


def write(folder: Path, files: int) -> None:
    """Writes projects of ten scripts. Each has one that launches, and one in ten of those lacks its main guard."""
    dice = random.Random(0)
    for number in range(files // FILES_IN_A_PROJECT):
        project = folder / f"project{number}"
        project.mkdir(parents=True)
        for name, (imports, definition) in _MODULES.items():
            (project / f"{name}.py").write_text(imports + _repeated(definition, _size(dice), first=0), "utf-8")
        (project / "train.py").write_text(_training_script(number, _size(dice)), "utf-8")


def _training_script(number: int, size: int) -> str:
    standard, libraries, launch = _LAUNCHES[number % len(_LAUNCHES)]
    imports = _TRAINING_IMPORTS.format(standard=standard, libraries=libraries)
    _, helper = _FUNCTIONS
    ending = "main()\n" if number % 10 == 0 else _GUARDED
    return imports + _repeated(helper, size, first=1) + _TRAINING.format(launch=launch) + ending


def _size(dice: random.Random) -> int:
    return min(round(_MEDIAN_BYTES * dice.lognormvariate(0, _SPREAD)), _LARGEST_BYTES)


def _repeated(definition: str, size: int, *, first: int) -> str:
    """Returns numbered copies of a definition, at least one, that fill about this many bytes."""
    copies = max(round(size / len(definition)), 1)
    return "".join("\n" + definition.format(n=n) for n in range(first, first + copies))
