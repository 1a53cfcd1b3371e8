import multiprocessing as mp

names = {}


def look_up(key, table=names):
    return table.get(key)


names[1] = "one"

if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print(pool.map(look_up, [1]))
