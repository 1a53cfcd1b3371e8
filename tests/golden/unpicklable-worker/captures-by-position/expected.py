import multiprocessing as mp
from functools import partial


def work(k, /, rows, depth=1, **options):
    if depth:
        work(k, work(k, (row for row in rows)), depth=0, k=1)
    return k


def nested(k):
    mp.Process(target=partial(work, k), args=([1],), kwargs={"k": 9}).start()


class Rows:
    def __init__(self, size, /, **options):
        self.size = size
        self.options = options

    def __len__(self):
        return self.size


def local_class(size):
    mp.Process(target=len, args=(Rows(size, size=3),)).start()


def multiply_by_k(k, x, /, **options):
    return x * k


def in_a_lambda(k):
    mp.Process(target=partial(multiply_by_k, k), args=(1,), kwargs={"k": 9}).start()


def report(make, k):
    print(make(), k)


def beside_another_fix(k):
    mp.Process(target=report, args=(int, k)).start()
