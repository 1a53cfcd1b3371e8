import multiprocessing as mp


class Scaler:
    factor = 1

    def __call__(self, x):
        return x * self.factor


Scaler.factor = 4

if __name__ == "__main__":
    print(mp.Pool(1).map(Scaler(), [1]))
