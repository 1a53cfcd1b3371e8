def job(x):
    return x
