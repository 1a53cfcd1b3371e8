from multiprocessing import Pool

STEPS = {"double": lambda x: 2 * x, "halve": lambda x: x / 2}

if __name__ == "__main__":
    with Pool() as pool:
        for name, step in STEPS.items():
            print(name, pool.map(step, [1]))
