import queue
from functools import partial
from multiprocessing import Pool
from multiprocessing.managers import BaseManager

task_queue = queue.Queue()
result_queue = queue.Queue()


class Hub(BaseManager):
    pass


def square(v):
    return v * v


def add_offset(v, offset):
    return v + offset


def get_price(row):
    return row["price"]


def compute_small(v):
    return v < 3


def compute_large(v):
    return v > 3


def main(rows, offset):
    with Pool(2) as pool:
        pool.map(square, rows)
        pool.map(partial(add_offset, offset=offset), rows)
        pool.map(get_price, rows)
        small = pool.map(compute_small, rows)
        large = pool.map(compute_large, rows)
    return small, large


def get_task_queue():
    return task_queue


def results():
    return result_queue


def make_table():
    return {"rows": 0}


if __name__ == "__main__":
    Hub.register("get_task_queue", callable=get_task_queue)
    Hub.register("results", results)
    Hub.register("Table", callable=make_table)
    Hub().start()
    main([1], 2)
