import multiprocessing as mp

STEPS = []


def step(function):
    STEPS.append(function)
    return function


def run(n):
    return [each(n) for each in STEPS]


if __name__ == "__main__":
    @step
    def double(n):
        return 2 * n

    with mp.get_context("spawn").Pool(2) as pool:
        print(pool.map(run, [1, 2]))
