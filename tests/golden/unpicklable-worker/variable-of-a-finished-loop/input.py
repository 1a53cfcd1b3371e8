import multiprocessing as mp


def main():
    for k in range(2):
        print(k)
    with mp.Pool(2) as pool:
        return pool.map(lambda x: x * k, [1])


if __name__ == "__main__":
    main()
