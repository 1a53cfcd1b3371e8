import multiprocessing as mp


class Runner:
    def __init__(self):
        mp.set_start_method("spawn", force=True)


def main():
    Runner()
    Runner()


if __name__ == "__main__":
    main()
