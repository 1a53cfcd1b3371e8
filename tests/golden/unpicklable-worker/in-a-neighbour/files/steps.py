"""Steps."""


def adder(n):
    return lambda x: x + n
