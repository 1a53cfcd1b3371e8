import multiprocessing as mp


class Work:
    @staticmethod
    def fit(x):
        return x


def main():
    print(mp.Pool(1).map(Work.fit, [1]))


if __name__ == "__main__":
    main()
