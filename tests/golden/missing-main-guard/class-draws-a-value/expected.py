import multiprocessing as mp
import uuid
from spawnfix_support import inherit


def label(n):
    return f"{Run.name}-{n}"


if __name__ == "__main__":
    class Run:
        name = uuid.uuid4().hex

    inherit("Run")  # new processes get these, as they are when each starts
    with mp.get_context("spawn").Pool(2) as pool:
        print(pool.map(label, [1, 2]))
