import multiprocessing as mp

class Work:
    @staticmethod
    def fit(x):
        return LIMIT + x

class Worker(mp.Process):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def run(self):
        print(self.function(2))

if __name__ == "__main__":
    LIMIT = 1
    process = Worker(Work.fit)
    process.start()
    process.join()
