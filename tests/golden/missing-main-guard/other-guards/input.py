import multiprocessing as mp

IS_MAIN = __name__ == "__main__"


def main():
    if __name__ != "__main__":
        return
    print(mp.Pool(1).map(abs, [-1]))


main()
if IS_MAIN:
    print(mp.Pool(1).map(abs, [-2]))
if mp.current_process().name == "MainProcess":
    print(mp.Pool(1).map(abs, [-3]))
