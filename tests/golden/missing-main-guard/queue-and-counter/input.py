import multiprocessing as mp

done = mp.Queue()
counter = mp.Value("i", 0)


def work(n):
    with counter.get_lock():
        counter.value += n
    done.put(n)


first = mp.Process(target=work, args=(1,))
second = mp.Process(target=work, args=(2,))
first.start(); second.start()
print(sorted([done.get(), done.get()]), counter.value)
