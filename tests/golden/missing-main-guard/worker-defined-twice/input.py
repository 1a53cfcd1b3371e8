import multiprocessing as mp


def job():
    pass


first = mp.Process(target=job)
first.start()
first.join()


def job():
    done.release()


done = mp.Semaphore(0)
second = mp.Process(target=job)
second.start()
second.join()
open("value", "w").write(str(done.acquire(False)))
