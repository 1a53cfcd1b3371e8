import multiprocessing as mp


def job(_):
    return role


if __name__ == "__main__":
    role = "parent"
    print(mp.Pool(1).map(job, [0]))
else:
    role = "child"
