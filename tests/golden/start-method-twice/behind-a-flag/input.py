import multiprocessing as mp
ready = False


def prepare():
    global ready
    if ready:
        return
    mp.set_start_method("spawn")
    ready = True


if __name__ == "__main__":
    prepare()
    prepare()
    for _ in range(2):
        prepare()
