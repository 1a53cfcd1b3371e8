import multiprocessing as mp

settings = {"scale": 1, "output": None}
results = []


def job(x):
    return x * settings["scale"] + len(results)


def main():
    settings["output"] = "out.txt"
    with mp.Pool(1) as pool:
        pool.apply_async(job, (1,), callback=results.append).wait()
        settings["scale"] = pool.apply(job, (2,))
    results.append(0)


if __name__ == "__main__":
    main()
