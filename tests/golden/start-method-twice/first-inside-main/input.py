import multiprocessing as mp


def make_queue():
    return mp.Queue()


def main():
    mp.set_start_method("spawn")
    make_queue()


if __name__ == "__main__":
    main()
