from collections import Counter, defaultdict
from multiprocessing import Pool

from torch.utils.data import DataLoader


class Clips:
    def __init__(self, names, to_path):
        self.paths = self.collect(names, to_path)
        self.sizes = list(map(lambda path: len(path), self.paths))
        self.letters = Counter(name[0] for name in names)

    def collect(self, names, to_path):
        paths = []
        for name in names:
            paths.append({"path": to_path(name)})
        return paths

    def __getitem__(self, index):
        return self.paths[index]


def training_set():
    to_path = lambda name: f"clips/{name}.bin"
    return Clips(["a", "bb"], to_path=to_path)


def count(words):
    counts = defaultdict(lambda: 0)
    for word in words:
        counts[word] += 1
    return dict(counts)


def count_and_freeze(words):
    counts = defaultdict(lambda: 0)
    for word in words:
        counts[word] += 1
    counts.default_factory = None
    return counts


if __name__ == "__main__":
    list(DataLoader(training_set(), num_workers=1))
    with Pool() as pool:
        pool.map(count, [count(["a"])])
        pool.map(count_and_freeze, [count_and_freeze(["a"])])
