import multiprocessing as mp
import sys

if sys.platform == "darwin":
    mp.set_start_method("fork", force=True)


def mark(text):
    open("value", "w").write(text)


def main():
    child = mp.Process(target=mark, args=("done",))
    child.start()
    child.join()


if __name__ == "__main__":
    main()
