import multiprocessing as mp
import threading
def work():
    print(s)
if __name__ == '__main__':
    s = threading.Semaphore()
    p = mp.get_context('fork').Process(target=work)
    p.start()
    p.join()
