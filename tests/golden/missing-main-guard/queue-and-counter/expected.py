import multiprocessing as mp


def work(n, counter, done):
    with counter.get_lock():
        counter.value += n
    done.put(n)


if __name__ == "__main__":
    done = mp.Queue()
    counter = mp.Value("i", 0)

    first = mp.Process(target=work, args=(1, counter, done))
    second = mp.Process(target=work, args=(2, counter, done))
    first.start(); second.start()
    print(sorted([done.get(), done.get()]), counter.value)
