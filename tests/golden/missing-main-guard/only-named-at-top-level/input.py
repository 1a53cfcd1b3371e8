import multiprocessing as mp


def run():
    print(mp.Pool(1).map(abs, [-1]))


COMMANDS = {"run": run}

if __name__ == "__main__":
    COMMANDS["run"]()
