import multiprocessing as mp


def main():
    class Work:
        @staticmethod
        def fit(x):
            return x

    print(mp.Pool(1).map(Work.fit, [1]))


if __name__ == "__main__":
    main()
