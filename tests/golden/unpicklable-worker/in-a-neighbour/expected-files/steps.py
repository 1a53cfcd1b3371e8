"""Steps."""


from functools import partial

def add_n(x, n):
    return x + n


def adder(n):
    return partial(add_n, n=n)
