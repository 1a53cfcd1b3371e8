import multiprocessing as mp


class Config:
    rate = 1
    unused = 2


def scaled(n):
    return n * Config.rate


def set_config_rate(value):
    Config.rate = value


if __name__ == "__main__":
    for key, value in {"rate": 5}.items():
        setattr(Config, key, value)
    with mp.get_context("spawn").Pool(2, initializer=set_config_rate, initargs=(Config.rate,)) as pool:
        print(pool.map(scaled, [1, 2]))
