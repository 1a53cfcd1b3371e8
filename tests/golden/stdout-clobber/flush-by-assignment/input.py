import sys
from multiprocessing import get_context


class Given:
    def __init__(self, file):
        self.flush, self.file = file.flush, file

    def write(self, text):
        self.file.write(text)


class Patched:
    def write(self, text):
        pass


class Lacking:
    def __init__(self, file, flush=False):
        self.file = file

    def write(self, text):
        self.file.write(text)  # TODO: def flush


def given():
    sys.stdout = Given(sys.stdout)


def patched():
    sink = Patched()
    sink.flush = lambda: None
    sys.stdout = sink


def lacking():
    sys.stdout = Lacking(sys.stdout)


if __name__ == "__main__":
    get_context("spawn").Process(target=given).start()
    get_context("spawn").Process(target=patched).start()
    get_context("spawn").Process(target=lacking).start()
