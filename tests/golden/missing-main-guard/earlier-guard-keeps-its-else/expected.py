import multiprocessing as mp

if __name__ == "__main__":
    print("parent")
else:
    print("child")


if __name__ == "__main__":
    with mp.get_context("spawn").Pool(2) as pool:
        print(pool.map(abs, [1, 2]))
