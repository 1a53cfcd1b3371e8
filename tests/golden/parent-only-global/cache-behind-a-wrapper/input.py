import functools
import multiprocessing as mp


def traced(function):
    @functools.wraps(function)
    def wrapper(x):
        return function(x)

    return wrapper


def cached(x):
    global cache
    if cache is None:
        cache = x
    return cache


@traced
def work(x):
    return cached(x)


if __name__ == "__main__":
    cache = None
    print(mp.Pool(1).map(work, [1]))
