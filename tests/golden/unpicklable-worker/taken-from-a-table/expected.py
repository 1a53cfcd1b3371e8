from multiprocessing import Pool


def double(x):
    return 2 * x


def halve(x):
    return x / 2


STEPS = {"double": double, "halve": halve}

if __name__ == "__main__":
    with Pool() as pool:
        for name, step in STEPS.items():
            print(name, pool.map(step, [1]))
