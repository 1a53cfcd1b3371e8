"""Steps."""


from functools import partial

def adder_worker(x, n):
    return x + n


def adder(n):
    return partial(adder_worker, n=n)
