import multiprocessing as mp

counter = mp.get_context("spawn").Value("i", 0)


def bump(counter):
    counter.value += 1


if __name__ == "__main__":
    child = mp.get_context("spawn").Process(target=bump, args=(counter,))
    child.start()
    child.join()
    print(counter.value)
