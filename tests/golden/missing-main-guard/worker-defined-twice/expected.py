import multiprocessing as mp
from spawnfix_support import inherit


def job():
    pass


if __name__ == "__main__":
    first = mp.Process(target=job)
    first.start()
    first.join()

    def job():
        done.release()

    done = mp.Semaphore(0)
    inherit("done", "job")  # new processes get these, as they are when each starts
    second = mp.Process(target=job)
    second.start()
    second.join()
    open("value", "w").write(str(done.acquire(False)))
