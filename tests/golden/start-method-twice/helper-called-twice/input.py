import multiprocessing as mp


def run(x):
    mp.set_start_method("spawn")
    print(mp.Pool(1).map(abs, [x]))


if __name__ == "__main__":
    run(-1)
    run(-2)
