import multiprocessing as mp


class Runner:
    def run(self):
        mp.set_start_method("spawn")


if __name__ == "__main__":
    runner = Runner()
    runner.run()
    runner.run()
