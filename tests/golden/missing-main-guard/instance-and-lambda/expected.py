import functools
import random
from concurrent.futures import ProcessPoolExecutor


class Model:
    def __init__(self):
        self.weight = 0

    def learn(self):
        self.weight = random.Random(1).random()

    def predict(self, x):
        return self.weight * x


model = Model()

shift = lambda x: x + 1


@functools.lru_cache(maxsize=None)
def predict(x):
    return shift(model.predict(x))


def set_model(value):
    global model
    model = value


def main():
    with ProcessPoolExecutor(initializer=set_model, initargs=(model,)) as pool:
        print([f.result() for f in [pool.submit(predict, 2)]])


if __name__ == "__main__":
    model.learn()

    try:
        main()
    finally:
        print("done")
