import functools
import multiprocessing as mp


def repeat(n):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(x):
            return function(x) * n

        return wrapper

    return decorate


def work(x):
    return x


work = repeat(3)(work)
if __name__ == "__main__":
    with mp.Pool(1) as pool:
        pool.map(work, [2])
