from multiprocessing import Process, Queue, set_start_method


def work(out):
    out.put(1)


if __name__ == "__main__":
    out = Queue()
    set_start_method("spawn", force=False)
    Process(target=work, args=(out,)).start()
    print(out.get())
