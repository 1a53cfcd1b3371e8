import multiprocessing as mp


def work(letter):
    print(letter)


if __name__ == "__main__":
    mp.Process(target=work, args=("a")).start()
