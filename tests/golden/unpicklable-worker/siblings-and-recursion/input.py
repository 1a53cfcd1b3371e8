import multiprocessing as mp


def main(base, offset):
    import math

    # Depth first.
    def power(n):
        return 1 if n == 0 else base * power(n - 1)

    shift = lambda v: v + offset

    def even(n):
        return n == 0 or odd(n - 1)

    def odd(n):
        return n != 0 and even(n - 1)

    def work(n, digits=2, **options):
        """Keeps
        its margin."""
        return round(math.sqrt(shift(power(n))), digits), even(n)

    def other(*ns):
        return [power(n) for n in ns]

    with mp.Pool(2) as pool:
        print(pool.map(work, range(3)), pool.starmap(other, [(1, 2)]), power(2))


if __name__ == "__main__":
    main(2, 7)
