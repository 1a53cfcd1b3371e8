import multiprocessing as mp
from concurrent.futures import ProcessPoolExecutor


def main():
    with ProcessPoolExecutor(1) as pool:
        open("out.txt", "w").write(str(list(pool.map(abs, [-1]))))
    mp.set_start_method("fork", force=True)


if __name__ == "__main__":
    main()
