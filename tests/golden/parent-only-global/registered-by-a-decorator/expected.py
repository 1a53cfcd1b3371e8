import multiprocessing as mp

STEPS = []


def step(function):
    STEPS.append(function)
    return function


def run(n):
    return [each(n) for each in STEPS]


@step
def double(n):
    return 2 * n


if __name__ == "__main__":
    with mp.get_context("spawn").Pool(2) as pool:
        print(pool.map(run, [1, 2]))
