import multiprocessing as mp


def main():
    with mp.get_context("spawn").Pool(2) as pool:
        print(pool.map(abs, [1, 2]))


__name__ == "__main__" and main()
main() if __name__ == "__main__" else None
