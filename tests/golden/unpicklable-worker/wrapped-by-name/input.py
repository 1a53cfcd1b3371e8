import functools
from multiprocessing import Pool


def logged(function):
    @functools.wraps(function)
    def wrapper(x):
        return function(x)

    return wrapper


@logged
def double(x):
    return 2 * x


def triple(x):
    return 3 * x


triple = logged(triple)
Pool().map(double, [1])
Pool().map(triple, [1])
