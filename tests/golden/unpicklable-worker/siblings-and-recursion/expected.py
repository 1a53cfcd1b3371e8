import multiprocessing as mp
from functools import partial


# Depth first.
def power(n, base):
    return 1 if n == 0 else base * power(n - 1, base=base)


def shift(v, offset):
    return v + offset


def even(n):
    return n == 0 or odd(n - 1)


def odd(n):
    return n != 0 and even(n - 1)


def work(n, digits=2, *, offset, base, **options):
    """Keeps
    its margin."""
    import math
    return round(math.sqrt(shift(power(n, base=base), offset=offset)), digits), even(n)


def other(*ns, base):
    return [power(n, base=base) for n in ns]


def main(base, offset):
    with mp.Pool(2) as pool:
        print(pool.map(partial(work, offset=offset, base=base), range(3)), pool.starmap(partial(other, base=base), [(1, 2)]), power(2, base=base))


if __name__ == "__main__":
    main(2, 7)
