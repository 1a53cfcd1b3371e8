from multiprocessing import Process


def late():
    processes = [Process(target=lambda: print(i)) for i in range(3)]
    for process in processes:
        process.start()


def in_time():
    processes = []
    for i in range(3):
        process = Process(target=print, args=(i,))
        process.start()
        processes.append(process)
    for process in processes:
        process.join()


def rebound():
    rate = 1
    process = Process(target=lambda: print(rate))
    rate = 2
    process.start()
