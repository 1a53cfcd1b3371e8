import multiprocessing as mp

manager = mp.Manager()
seen = manager.dict()


def note(key):
    seen[key] = True


if __name__ == "__main__":
    with mp.Pool(2) as pool:
        pool.map(note, "ab")
    print(sorted(seen))
