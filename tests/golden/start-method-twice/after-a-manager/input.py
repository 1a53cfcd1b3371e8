import multiprocessing as mp


def main():
    manager = mp.Manager()
    mp.set_start_method("spawn")
    print(manager.list())


if __name__ == "__main__":
    main()
