import queue
from multiprocessing import Pool
from multiprocessing.managers import BaseManager

task_queue = queue.Queue()
result_queue = queue.Queue()


class Hub(BaseManager):
    pass


def main(rows, offset):
    with Pool(2) as pool:
        pool.map(lambda v: v * v, rows)
        pool.map(lambda v: v + offset, rows)
        pool.map(lambda row: row["price"], rows)
        small = pool.map(lambda v: v < 3, rows)
        large = pool.map(lambda v: v > 3, rows)
    return small, large


if __name__ == "__main__":
    Hub.register("get_task_queue", callable=lambda: task_queue)
    Hub.register("results", lambda: result_queue)
    Hub.register("Table", callable=lambda: {"rows": 0})
    Hub().start()
    main([1], 2)
