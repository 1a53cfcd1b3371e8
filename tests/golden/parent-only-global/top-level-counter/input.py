import multiprocessing as mp

counter = mp.Value("i", 0)


def bump():
    counter.value += 1


if __name__ == "__main__":
    child = mp.get_context("spawn").Process(target=bump)
    child.start()
    child.join()
    print(counter.value)
