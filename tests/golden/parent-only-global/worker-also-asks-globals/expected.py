import argparse
from itertools import repeat
from multiprocessing import Pool

SKIPPED_PREFIXES = ["tests/"]
WANTED_SUFFIXES = [".c", ".h"]


class Unused:
    names = ("skipped_prefixes", "wanted_suffixes")

    def __init__(self):
        for name in self.names:
            setattr(self, name, set(globals()[name.upper()]))


def wanted(path, unused):
    for prefix in SKIPPED_PREFIXES:
        if path.startswith(prefix):
            unused.skipped_prefixes.discard(prefix)
            return False
    return path.endswith(tuple(WANTED_SUFFIXES))


def classify(path, root):
    unused = Unused()
    return root + path if wanted(path, unused) else None


def set_skipped_prefixes(value):
    global SKIPPED_PREFIXES
    SKIPPED_PREFIXES = value


def list_files(root, processes):
    paths = ["a.c", "tests/b.c", "backup/c.h", "d.h"]
    with Pool(processes, initializer=set_skipped_prefixes, initargs=(SKIPPED_PREFIXES,)) as pool:
        return [path for path in pool.starmap(classify, zip(paths, repeat(root))) if path]


def main(argv=None):
    parser = argparse.ArgumentParser()
    parser.add_argument("--skip", action="append")
    args = parser.parse_args(argv)
    if args.skip is not None:
        SKIPPED_PREFIXES.extend(args.skip)
    open("out", "w").write(" ".join(list_files("src/", 2)))


if __name__ == "__main__":
    main(["--skip", "backup/"])
