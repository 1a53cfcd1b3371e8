import multiprocessing as mp
import uuid


class Run:
    name = uuid.uuid4().hex


def label(n):
    return f"{Run.name}-{n}"


with mp.get_context("spawn").Pool(2) as pool:
    print(pool.map(label, [1, 2]))
