import multiprocessing as mp

STEPS = {}


def step(name):
    def add(function):
        STEPS[name] = function
        return function

    return add


def run(n):
    return STEPS["double"](n)


if __name__ == "__main__":
    @step("double")
    def double(n):
        return 2 * n

    with mp.get_context("spawn").Pool(2) as pool:
        print(pool.map(run, [1, 2]))
