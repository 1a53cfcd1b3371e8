import multiprocessing as mp


class Runner:
    def __init__(self):
        mp.set_start_method("spawn")


if __name__ == "__main__":
    runners = [Runner() for _ in range(2)]
