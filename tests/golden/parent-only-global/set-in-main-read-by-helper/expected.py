import multiprocessing as mp
import sys

name = None


def label():
    return name.upper()


def work(parent_name):
    """Prints the label."""
    global name
    name = parent_name
    print(label())


def main():
    global name
    name = sys.argv[0][-3:]
    child = mp.Process(target=work, args=(name,))
    child.start()
    child.join()


if __name__ == "__main__":
    main()
