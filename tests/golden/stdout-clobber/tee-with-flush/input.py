import io
import sys
from multiprocessing import Pool


class Tee:
    def __init__(self, path):
        self.screen, self.log = sys.stdout, open(path, "w")

    def write(self, text):
        self.screen.write(text)
        self.log.write(text)

    def flush(self):
        self.log.flush()


def job(n):
    sys.stdout = Tee(f"{n}.log")


if __name__ == "__main__":
    Pool(2).map(job, [4, 5])
