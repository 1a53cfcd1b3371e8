import multiprocessing as mp


def work():
    print("working")


if __name__ == "__main__":
    # entry point
    child = mp.Process(target=work)
    child.start()
    # Wait for it below.

    child.join()
    print(child.exitcode)
