import multiprocessing as mp

names = {}


def look_up(key, table=names):
    return table.get(key)


if __name__ == "__main__":
    names[1] = input()
    with mp.Pool(1) as pool:
        print(pool.map(look_up, [1]))
