from multiprocessing import Pool


def job(n):
    import quiet

    return quiet.double(n)


if __name__ == "__main__":
    Pool(2).map(job, [4, 5])
