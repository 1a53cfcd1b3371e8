import multiprocessing as mp

import fire


def main():
    with mp.get_context("spawn").Pool(2) as pool:
        print(pool.map(abs, [1, 2]))


if __name__ == "__main__":
    fire.Fire(main)
