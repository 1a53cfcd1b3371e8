import multiprocessing as mp
import sqlite3

db = sqlite3.connect(":memory:")


def add(x):
    return db.execute("select ? + 1", (x,)).fetchone()


with mp.Pool(1) as pool:
    print(pool.map(add, [1]))
