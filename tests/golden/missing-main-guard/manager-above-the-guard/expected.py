import multiprocessing as mp


def note(key):
    seen[key] = True


def init_worker(parent_seen):
    global seen
    seen = parent_seen


if __name__ == "__main__":
    manager = mp.Manager()
    seen = manager.dict()

    with mp.Pool(2, initializer=init_worker, initargs=(seen,)) as pool:
        pool.map(note, "ab")
    print(sorted(seen))
