import marimo

app = marimo.App()


@app.cell
def _():
    import multiprocessing as mp
    K = 2
    def work(i):
        return i * K
    with mp.Pool(1) as pool:
        print(pool.map(work, range(3)))
    return K, work


if __name__ == "__main__":
    app.run()
