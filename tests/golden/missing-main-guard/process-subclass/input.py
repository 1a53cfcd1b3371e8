import multiprocessing as mp
import os

home = os.getpid()


class Job(mp.Process):
    def __init__(self, n):
        super().__init__()
        self.n = n

    def run(self):
        print(self.n, home == os.getppid())


jobs = [Job(n) for n in range(1)]
for job in jobs:
    job.start()
for job in jobs:
    job.join()
