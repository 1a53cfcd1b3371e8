import multiprocessing as mp
from spawnfix_support import inherit

if __name__ == "__main__":

    def job(x):
        return x + 1

    inherit("job")  # new processes get these, as they are when each starts
    print(mp.Pool(1).map(job, [3]))

    def job(x):
        return x + 2

    print(mp.Pool(1).map(job, [3]))
