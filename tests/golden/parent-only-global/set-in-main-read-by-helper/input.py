import multiprocessing as mp
import sys

name = None


def label():
    return name.upper()


def work():
    """Prints the label."""
    print(label())


def main():
    global name
    name = sys.argv[0][-3:]
    child = mp.Process(target=work)
    child.start()
    child.join()


if __name__ == "__main__":
    main()
