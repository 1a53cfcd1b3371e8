import multiprocessing as mp
import os
from spawnfix_support import inherit


class Job(mp.Process):
    def __init__(self, n):
        super().__init__()
        self.n = n

    def run(self):
        print(self.n, home == os.getppid())


if __name__ == "__main__":
    home = os.getpid()

    inherit("home")  # new processes get these, as they are when each starts
    jobs = [Job(n) for n in range(1)]
    for job in jobs:
        job.start()
    for job in jobs:
        job.join()
