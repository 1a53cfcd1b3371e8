from multiprocessing import Process, set_start_method, get_context


def work(out):
    out.put(1)


if __name__ == "__main__":
    out = get_context("spawn").Queue()
    set_start_method("spawn", force=True)
    Process(target=work, args=(out,)).start()
    print(out.get())
