import multiprocessing as mp


def note(key):
    seen[key] = True


def set_seen(value):
    global seen
    seen = value


if __name__ == "__main__":
    manager = mp.Manager()
    seen = manager.dict()

    with mp.Pool(2, initializer=set_seen, initargs=(seen,)) as pool:
        pool.map(note, "ab")
    print(sorted(seen))
